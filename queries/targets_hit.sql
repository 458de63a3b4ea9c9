-- How many targets did each run reach?
--
-- Parameter: targets (see run_targets).
SELECT run_id, study, algorithm, dimension, function_id, instance, run,
       len([threshold FOR threshold IN thresholds IF loss <= threshold]) AS targets_hit
FROM run_targets
ORDER BY study, algorithm, dimension, function_id, instance, run
