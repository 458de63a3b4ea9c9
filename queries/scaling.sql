-- How does the expected running time grow with the dimension? As dimension^exponent.
--
-- Parameter: targets (see expected_running_time).
-- The fit needs successes in at least two dimensions.
SELECT study, algorithm, function_id, target,
       regr_slope(ln(ert), ln(dimension)) AS exponent,
       list(dimension ORDER BY dimension) AS dimensions
FROM expected_running_time
WHERE successes > 0 AND dimension > 0
GROUP BY study, algorithm, function_id, measure, target
HAVING count(*) > 1
ORDER BY study, algorithm, function_id, target DESC
