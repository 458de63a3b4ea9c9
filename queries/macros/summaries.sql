-- Statistics of a table's `value`, for each combination of its columns but value and weight.
-- `weight` is NULL in a group whose runs weigh the same, which is quicker.
--
-- In the geometric columns a value counts as at least 1e-8 where the column `floored` is true, so
-- that an exact 0 does not erase the other runs. Elsewhere they need positive values.
CREATE MACRO summaries(observations) AS TABLE
WITH gathered AS (
    -- Sorted, so that sums are the same in every call.
    SELECT * EXCLUDE (value, weight),
           list_sort(list(value) FILTER (weight IS NULL)) AS even,
           list_sort(list({value: value, weight: weight}) FILTER (weight IS NOT NULL)) AS uneven
    FROM query_table(observations)
    GROUP BY ALL
),
lists AS (
    SELECT * EXCLUDE (even, uneven),
           coalesce(even, [run.value FOR run IN uneven]) AS xs,
           list_sum([run.weight FOR run IN uneven]) AS total,
           [run.weight / total FOR run IN uneven] AS weights
    FROM gathered
),
logged AS (
    SELECT *, coalesce(1 / list_sum([w * w FOR w IN weights]), len(xs)) AS effective_runs,
           CASE WHEN floored THEN [ln(greatest(x, 1e-8)) FOR x IN xs]
                WHEN xs[1] > 0 THEN [ln(x) FOR x IN xs]
           END AS logarithms
    FROM lists
),
means AS (
    SELECT *, weighted_mean(xs, weights) AS mean, weighted_mean(logarithms, weights) AS log_mean
    FROM logged
)
SELECT * EXCLUDE (floored, xs, total, weights, logarithms),
       len(xs) AS runs,
       weighted_std(xs, weights, mean) AS std,
       weighted_std(logarithms, weights, log_mean) AS log_std,
       xs[1] AS minimum,
       weighted_quantile(xs, weights, effective_runs, 0.25) AS q25,
       weighted_quantile(xs, weights, effective_runs, 0.5) AS median,
       weighted_quantile(xs, weights, effective_runs, 0.75) AS q75,
       xs[-1] AS maximum
FROM means
