-- At which evaluations did each run's count of targets reached go up?
--
-- Parameters: targets, default_targets (see target_grid).
-- At `hitting_time` the count went from `reached_before` to `reached`. A row without a
-- hitting time holds the targets that the run never reached. `evaluations` is the run's length.
WITH timed AS MATERIALIZED (FROM run_scales WHERE evaluations IS NOT NULL),
counts AS (
    SELECT id, targets_reached(level, gauge_sign, search) AS reached, min(spent) AS hitting_time
    FROM (SELECT *, level_of(best, origin, unit) AS level FROM progress_of(timed))
    CROSS JOIN target_grid
    GROUP BY ALL
    UNION ALL
    SELECT id, len(targets), NULL FROM timed CROSS JOIN target_grid
),
steps AS (
    SELECT *, lag(reached, 1, 0) OVER (
                  PARTITION BY id ORDER BY reached, hitting_time NULLS LAST
              ) AS reached_before
    FROM counts
    QUALIFY reached > reached_before
)
SELECT run_id, study, algorithm, dimension, function_id, instance, run,
       gauge AS measure, gauge_sign AS sign, hitting_time, reached_before, reached, evaluations, id
FROM steps JOIN timed USING (id)
