-- How does the best value so far improve with the evaluations spent?
--
-- Parameters: budgets, budgets_per_decade (see sample_curves).
-- A curve starts once every run has a value; if one never has, the mean is infinite throughout.
-- `median_evaluations` is the median length of the runs.
WITH lengths AS (
    SELECT sample, false AS floored, uneven_weight AS weight, evaluations::DOUBLE AS value
    FROM sample_runs JOIN (SELECT id, evaluations FROM run_results) USING (id)
)
SELECT study, algorithm, dimension, function_id, measure, budget, runs, mean, std,
       exp(log_mean) AS geometric_mean, exp(log_std) AS geometric_std,
       suite, entrant, instances, effective_runs, median_evaluations, cut_short
FROM sample_curves
JOIN (SELECT sample, median AS median_evaluations FROM summaries(lengths)) USING (sample)
QUALIFY isfinite(mean) OR NOT bool_or(isfinite(mean)) OVER (PARTITION BY sample)
ORDER BY sample, budget
