-- In what share of its generations does an algorithm sample in each number of dimensions?
--
-- Parameter: top, to keep only the most frequent values (default: all).
-- The percentage is of all generations of all runs, whatever `top` hides.
SELECT study, algorithm, dimension, function_id, sampled_dimension,
       count(*) AS iterations,
       100 * count(*) / sum(count(*)) OVER cell AS percent
FROM iterations
WHERE sampled_dimension IS NOT NULL
GROUP BY study, algorithm, dimension, function_id, sampled_dimension
WINDOW cell AS (PARTITION BY study, algorithm, dimension, function_id)
QUALIFY row_number() OVER (cell ORDER BY count(*) DESC, sampled_dimension DESC)
        <= coalesce(getvariable('top'), 'infinity'::DOUBLE)
ORDER BY study, algorithm, dimension, function_id, sampled_dimension DESC
