-- How good are the runs after a given number of evaluations?
--
-- Parameters: budgets, budgets_per_decade (see budget_grid).
-- In the geometric mean a precision counts as at least 1e-8, and a raw value must be positive.
WITH samples AS (
    SELECT study, algorithm, dimension, function_id, measure, budget,
           list_sort(list(value)) AS sample  -- Sorted, so that sums are the same in every call.
    FROM budget_values
    GROUP BY ALL
)
SELECT * EXCLUDE (sample),
       len(sample) AS runs, list_avg(sample) AS mean, list_stddev_samp(sample) AS std,
       CASE WHEN measure = 'precision' THEN exp(list_avg([ln(greatest(x, 1e-8)) FOR x IN sample]))
            WHEN sample[1] > 0 THEN exp(list_avg([ln(x) FOR x IN sample]))
       END AS geometric_mean,
       sample[1] AS minimum,
       list_aggregate(sample, 'quantile_cont', 0.25) AS q25,
       list_median(sample) AS median,
       list_aggregate(sample, 'quantile_cont', 0.75) AS q75,
       sample[-1] AS maximum
FROM samples
ORDER BY study, algorithm, dimension, function_id, measure, budget
