-- At which evaluation did each run first reach each target?
--
-- Parameter: targets (see run_targets).
-- `hitting_time` is NULL if it never did; `evaluations` is the length of the run.
WITH numbered AS MATERIALIZED (
    SELECT row_number() OVER () AS id, *,
           [1 << bit FOR bit IN range(floor(log2(len(thresholds)))::BIGINT, -1, -1)] AS strides
    FROM run_targets
    WHERE evaluations IS NOT NULL
),
improvements AS (
    SELECT id, progress.evaluations, thresholds, strides,
           if(measure = 'precision', precision, sign * f_best) AS loss
    FROM progress JOIN numbered USING (run_id)
),
-- When a run first stood at each count of targets reached. A binary search finds the count,
-- so no row is compared with every target.
levels AS (
    SELECT id,
           list_reduce(
               strides, lambda n, stride: if(loss <= thresholds[n + stride], n + stride, n), 0
           ) AS reached,
           min(evaluations) AS hitting_time
    FROM improvements
    GROUP BY ALL
    UNION ALL
    SELECT id, len(thresholds), NULL FROM numbered  -- The rest, which it never reached.
),
-- One improvement can pass several targets.
steps AS (
    SELECT id, hitting_time, reached,
           lag(reached, 1, 0) OVER (
               PARTITION BY id ORDER BY reached, hitting_time NULLS LAST
           ) AS reached_before
    FROM levels
)
SELECT run_id, study, algorithm, dimension, function_id, instance, run, measure,
       sign * thresholds[place + 1] AS target, hitting_time, evaluations
FROM (SELECT id, hitting_time, unnest(range(reached_before, reached)) AS place FROM steps)
JOIN numbered USING (id)
