-- What share of its evaluations does an algorithm spend after the last target that it reaches?
--
-- Parameter: targets (see target_grid).
-- A large share suggests a shorter budget, or restarts.
WITH last_hits AS MATERIALIZED (
    SELECT sample, weight, uneven_weight, id, evaluations,
           coalesce(max(hitting_time), 0) AS last_hit
    FROM target_steps JOIN sample_runs USING (id)
    GROUP BY ALL
),
observed AS (
    SELECT sample, false AS floored, uneven_weight AS weight, last_hit::DOUBLE AS value
    FROM last_hits
)
SELECT study, algorithm, dimension, function_id, median AS median_last_hit,
       100 * exact_sum(weight * (evaluations - last_hit)) / exact_sum(weight * evaluations)
           AS percent_wasted,
       suite, entrant, instances
FROM last_hits JOIN summaries(observed) USING (sample) JOIN samples USING (sample)
GROUP BY sample, study, algorithm, dimension, function_id, median, suite, entrant, instances
ORDER BY sample
