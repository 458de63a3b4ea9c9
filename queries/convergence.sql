-- How does the best value so far improve with the evaluations spent?
--
-- Parameters: budgets, budgets_per_decade (see budget_grid).
-- A curve starts once every run has a value; if one never has, the mean is infinite throughout.
-- In the geometric columns a precision counts as at least 1e-8, and a raw value must be positive.
WITH samples AS (
    SELECT study, algorithm, dimension, function_id, measure, budget,
           list_sort(list(value)) AS sample  -- Sorted, so that sums are the same in every call.
    FROM budget_values
    GROUP BY ALL
),
with_logarithms AS (
    SELECT *,
           CASE WHEN measure = 'precision' THEN [ln(greatest(x, 1e-8)) FOR x IN sample]
                WHEN sample[1] > 0 THEN [ln(x) FOR x IN sample]
           END AS logarithms
    FROM samples
)
SELECT * EXCLUDE (sample, logarithms),
       len(sample) AS runs, list_avg(sample) AS mean, list_stddev_samp(sample) AS std,
       exp(list_avg(logarithms)) AS geometric_mean,
       exp(list_stddev_samp(logarithms)) AS geometric_std
FROM with_logarithms
WINDOW curve AS (PARTITION BY study, algorithm, dimension, function_id, measure)
QUALIFY isfinite(mean) OR NOT bool_or(isfinite(mean)) OVER curve
ORDER BY study, algorithm, dimension, function_id, measure, budget
