-- Which functions are the hardest, and on which does the choice of algorithm matter most?
--
-- Parameter: targets (see target_grid).
-- The numbers are mean targets hit: over all algorithms, and for the worst and the best.
WITH means AS (
    SELECT study, dimension, function_id, algorithm, avg(targets_hit) AS hit
    FROM targets_hit
    GROUP BY ALL
)
SELECT study, dimension, function_id, avg(hit) AS mean, min(hit) AS worst, max(hit) AS best,
       best - worst AS spread
FROM means
GROUP BY study, dimension, function_id
ORDER BY study, dimension, mean, function_id
