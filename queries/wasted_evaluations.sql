-- What share of its evaluations does an algorithm spend after the last target that it reaches?
--
-- Parameter: targets (see target_grid).
-- A large share suggests a shorter budget, or restarts.
WITH last_hits AS (
    SELECT study, algorithm, dimension, function_id, run_id, evaluations,
           coalesce(max(hitting_time), 0) AS last_hit
    FROM target_steps
    GROUP BY ALL
)
SELECT study, algorithm, dimension, function_id,
       median(last_hit) AS median_last_hit,
       100 * sum(evaluations - last_hit) / sum(evaluations) AS percent_wasted
FROM last_hits
GROUP BY ALL
ORDER BY study, algorithm, dimension, function_id
