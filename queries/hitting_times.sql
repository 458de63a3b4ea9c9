-- At which evaluation did each run first reach each target?
--
-- Parameters: targets, default_targets (see target_grid).
-- `hitting_time` is NULL if it never did; `evaluations` is the length of the run.
SELECT run_id, study, algorithm, dimension, function_id, instance, run, measure,
       targets[sign * (1 + unnest(range(reached_before, reached)))] AS target,
       hitting_time, evaluations, id
FROM target_steps CROSS JOIN target_grid
