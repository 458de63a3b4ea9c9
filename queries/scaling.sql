-- With what power of the dimension does the expected running time grow?
--
-- Parameter: targets (see expected_running_time).
-- The fit needs successes in at least two dimensions.
SELECT study, algorithm, function_id, target, exponent,
       list_sort(list(DISTINCT dimension)) AS dimensions, suite, entrant, measure
FROM ert_scaling
WHERE successes > 0 AND exponent IS NOT NULL
GROUP BY ALL
ORDER BY study, algorithm, function_id, measure, target DESC
