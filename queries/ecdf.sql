-- What share of all (run, target) pairs is reached within each budget?
--
-- Parameters: those of attainment.
SELECT study, algorithm, dimension, function_id, budget, sum(successes) / sum(runs) AS share
FROM attainment
GROUP BY ALL
ORDER BY study, algorithm, dimension, function_id, budget
