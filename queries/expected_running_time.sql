-- How many evaluations does an algorithm need for a target, if it restarts until it succeeds?
--
-- Parameter: targets, a list (default: the powers of ten from 1e2 to 1e-8).
-- As in COCO, a failed run is charged its own evaluations. With no success the answer is infinite.
WITH spans AS (
    -- Runs that passed the same targets in one step are summed before the targets are listed.
    SELECT study, algorithm, dimension, function_id, measure, sign, reached_before, reached,
           count(*) AS run_count, count(hitting_time) AS hits,
           sum(coalesce(hitting_time, evaluations)) AS spent
    FROM target_steps
    GROUP BY ALL
),
by_target AS (
    SELECT *, unnest(range(reached_before, reached)) + 1 AS difficulty FROM spans
)
SELECT study, algorithm, dimension, function_id, measure, targets[sign * difficulty] AS target,
       sum(run_count)::BIGINT AS runs,
       sum(hits)::BIGINT AS successes,
       if(successes > 0, sum(spent) / successes, 'infinity') AS ert,
       ert / nullif(dimension, 0) AS ert_per_dimension
FROM by_target CROSS JOIN target_grid
GROUP BY study, algorithm, dimension, function_id, measure, target, difficulty
HAVING getvariable('targets') IS NOT NULL OR round(log10(abs(target)), 6) % 1 = 0
ORDER BY study, algorithm, dimension, function_id, measure, difficulty
