-- How many runs of equal weight would tell as much as these weighted ones? Kish's formula.
CREATE MACRO effective_runs(weight) AS exact_sum(weight) ** 2 / exact_sum(weight * weight)
