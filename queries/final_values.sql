-- How good are the runs when they end, the longest after `evaluations`?
WITH observed AS (
    SELECT sample, floored, uneven_weight AS weight, value
    FROM sample_runs JOIN (SELECT id, value FROM run_results) USING (id)
)
SELECT study, algorithm, dimension, function_id, measure, runs, mean, std,
       exp(log_mean) AS geometric_mean, minimum, q25, median, q75, maximum,
       suite, entrant, instances, longest AS evaluations
FROM summaries(observed) JOIN samples USING (sample)
ORDER BY sample
