-- How good are the runs when they end?
--
-- In the geometric mean a precision counts as at least 1e-8, and a raw value must be positive.
SELECT study, algorithm, dimension, function_id, measure,
       count(*) AS runs,
       avg(value ORDER BY value) AS mean,  -- Ordered, so that sums are the same in every call.
       stddev_samp(value ORDER BY value) AS std,
       CASE WHEN measure = 'precision' THEN exp(avg(ln(greatest(value, 1e-8)) ORDER BY value))
            WHEN min(value) > 0 THEN exp(avg(ln(value) ORDER BY value))
       END AS geometric_mean,
       min(value) AS minimum,
       quantile_cont(value, 0.25) AS q25,
       median(value) AS median,
       quantile_cont(value, 0.75) AS q75,
       max(value) AS maximum
FROM run_results
GROUP BY study, algorithm, dimension, function_id, measure
ORDER BY study, algorithm, dimension, function_id, measure
