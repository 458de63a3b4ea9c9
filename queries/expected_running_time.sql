-- How many evaluations does an algorithm need for a target, if it restarts until it succeeds?
--
-- Parameter: targets, a list (default: the powers of ten from 1e2 to 1e-8).
-- As in COCO, a failed run is charged its own evaluations. Without a success the answer is infinite.
SELECT study, algorithm, dimension, function_id, measure, target,
       count(*) AS runs,
       count(hitting_time) AS successes,
       if(successes > 0, sum(coalesce(hitting_time, evaluations)) / successes, 'infinity') AS ert,
       ert / nullif(dimension, 0) AS ert_per_dimension
FROM hitting_times
GROUP BY study, algorithm, dimension, function_id, measure, target
HAVING getvariable('targets') IS NOT NULL OR round(log10(abs(target)), 6) % 1 = 0
ORDER BY study, algorithm, dimension, function_id, measure, successes DESC, ert, target DESC
