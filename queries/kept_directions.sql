-- Which directions span the rotated subspace that `auto` ended with, in each run?
--
-- A direction has length 1, and `weight` is its part along each variable. Both count from 0.
SELECT study, algorithm, entrant, dimension, function_id, instance, run,
       place // dimension AS direction, place % dimension AS variable, directions[place + 1] AS weight
FROM (
    SELECT *, unnest(range(len(directions))) AS place
    FROM (
        SELECT refits.* REPLACE (shared_function_id AS function_id), entrant
        FROM refits JOIN run_labels USING (run_id)
        WHERE NOT cut_off
        QUALIFY generation = max(generation) OVER (PARTITION BY run_id)
    )
)
ORDER BY ALL
