-- By what percentage does one algorithm improve on the mean final value of another in its study?
--
-- Parameters: before, after, two algorithms (default: each algorithm and its +guide twin);
--             measure, 'precision' (default) or 'f_best', the raw values.
-- Dividing by a negative raw value turns a gain into a negative percentage, so prefer precision.
-- The average_ columns hold the means over the functions, and the improvement of those means.
WITH means AS (
    SELECT study, algorithm, dimension, function_id,
           if(getvariable('measure') = 'f_best' AND bool_or(maximize), -100, 100) AS scale,
           -- Ordered, so that sums are the same in every call.
           avg(if(getvariable('measure') = 'f_best', f_best, precision) ORDER BY run_id) AS mean
    FROM runs
    GROUP BY study, algorithm, dimension, function_id
    HAVING mean IS NOT NULL
),
pairs AS (
    SELECT study, old.algorithm, dimension, function_id, new.algorithm AS after_algorithm,
           old.scale, old.mean AS before, new.mean AS after,
           avg(old.mean ORDER BY function_id) OVER pair AS average_before,
           avg(new.mean ORDER BY function_id) OVER pair AS average_after,
           count(DISTINCT old.scale) OVER pair = 1 AS one_direction
    FROM means AS old JOIN means AS new USING (study, dimension, function_id)
    WHERE old.algorithm <> new.algorithm
      AND old.algorithm = coalesce(getvariable('before'), old.algorithm)
      AND coalesce(
          new.algorithm = getvariable('after'),
          string_split(old.algorithm, '+')
              = [part FOR part IN string_split(new.algorithm, '+') IF part <> 'guide']
      )
    WINDOW pair AS (PARTITION BY study, dimension, old.algorithm, new.algorithm)
)
SELECT study, algorithm, dimension, function_id, after_algorithm, before, after,
       if(before = after, 0, scale * (before - after) / before) AS improvement,
       average_before, average_after,
       CASE WHEN average_before = average_after THEN 0
            WHEN one_direction THEN scale * (average_before - average_after) / average_before
       END AS average_improvement
FROM pairs
ORDER BY study, algorithm, after_algorithm, dimension, function_id
