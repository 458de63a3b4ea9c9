-- A sum that is the same in any order of its terms, and so in every call: it counts in whole units
-- of 2^-60. It suits shares, weights and evaluations, not objective values.
CREATE MACRO exact_sum(x) AS sum((x * 2 ** 60)::HUGEINT) / 2 ** 60
