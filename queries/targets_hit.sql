-- How many targets did each run reach?
--
-- Parameter: targets (see target_grid).
SELECT run_id, study, algorithm, dimension, function_id, instance, run,
       len([target FOR target IN targets IF loss <= sign * target]) AS targets_hit
FROM run_results CROSS JOIN target_grid
ORDER BY study, algorithm, dimension, function_id, instance, run
