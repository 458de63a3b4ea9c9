-- How many targets had each run reached when it ended?
--
-- Parameter: targets (see target_grid). run_scores has the same at equal budgets.
SELECT run_id, study, algorithm, dimension, function_id, instance, run,
       targets_reached(level, gauge_sign, search) AS targets_hit
FROM (SELECT *, level_of(loss, origin, unit) AS level FROM run_scales) CROSS JOIN target_grid
ORDER BY study, algorithm, dimension, function_id, instance, run
