-- How good are the runs after a given number of evaluations?
--
-- Parameters: budgets, budgets_per_decade (see sample_curves).
SELECT study, algorithm, dimension, function_id, measure, budget, runs, mean, std,
       exp(log_mean) AS geometric_mean, minimum, q25, median, q75, maximum,
       suite, entrant, instances, cut_short
FROM sample_curves
ORDER BY sample, budget
