-- At which evaluations did each run's count of targets reached go up?
--
-- Parameter: targets (see target_grid).
-- At `hitting_time` the count went from `reached_before` to `reached`. A row without a
-- hitting time holds the targets that the run never reached. `evaluations` is the run's length.
WITH numbered AS MATERIALIZED (
    SELECT row_number() OVER () AS id, * FROM run_results WHERE evaluations IS NOT NULL
),
improvements AS (
    SELECT id, progress.evaluations, sign,
           if(measure = 'precision', precision, sign * f_best) AS loss
    FROM progress JOIN numbered USING (run_id)
),
grid AS MATERIALIZED (SELECT * FROM target_grid),
-- A binary search finds each count, so no row is compared with every target.
counts AS (
    SELECT id,
           list_reduce(
               strides,
               lambda n, stride: if(loss <= sign * targets[sign * (n + stride)], n + stride, n),
               0
           ) AS reached,
           min(evaluations) AS hitting_time
    FROM improvements CROSS JOIN grid
    GROUP BY ALL
    UNION ALL
    SELECT id, len(targets), NULL FROM numbered CROSS JOIN grid
),
steps AS (
    SELECT *, lag(reached, 1, 0) OVER (
                  PARTITION BY id ORDER BY reached, hitting_time NULLS LAST
              ) AS reached_before
    FROM counts
    QUALIFY reached > reached_before
)
SELECT run_id, study, algorithm, dimension, function_id, instance, run, measure, sign,
       hitting_time, reached_before, reached, evaluations
FROM steps JOIN numbered USING (id)
