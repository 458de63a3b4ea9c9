-- Which runs fell furthest behind the other runs of their algorithm on their function?
--
-- Parameters: top, the number of runs (10); targets (see target_grid).
SELECT run_id, targets_hit,
       median(targets_hit) OVER (PARTITION BY study, algorithm, dimension, function_id) AS typical
FROM targets_hit
QUALIFY targets_hit < typical
ORDER BY typical - targets_hit DESC, run_id
LIMIT coalesce(getvariable('top'), 10)
