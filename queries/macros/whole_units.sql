-- A weight in whole units of 2^-50, whose running sums are exact and so the same in every call.
CREATE MACRO whole_units(x) AS (x * 2 ** 50)::BIGINT
