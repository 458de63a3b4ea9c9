-- Which variables make up the subspace that each reducer ended with?
--
-- `share` is 1 for a variable that lies inside the subspace and 0 for one that is left out; in a
-- rotated subspace it lies between. It is the mean over the runs on an instance, as is
-- `kept_dimension`. Variables count from 0.
WITH last_refits AS (
    SELECT refits.* REPLACE (shared_function_id AS function_id), entrant
    FROM refits JOIN run_labels USING (run_id)
    WHERE NOT cut_off
    QUALIFY generation = max(generation) OVER (PARTITION BY run_id)
),
shares AS (
    SELECT study, algorithm, entrant, dimension, function_id, instance, kept_dimension, variable,
           CASE WHEN kept_dimension = dimension THEN 1
                ELSE coalesce(loadings[variable + 1], (variable IN kept)::DOUBLE)
           END AS share
    FROM (SELECT *, unnest(range(dimension)) AS variable FROM last_refits)
)
SELECT study, algorithm, entrant, dimension, function_id, instance, variable, count(*) AS runs,
       avg(kept_dimension) AS kept_dimension, avg(share) AS share
FROM shares
WHERE share IS NOT NULL
GROUP BY ALL
ORDER BY ALL
