-- In what share of its generations does an algorithm sample in each number of dimensions?
--
-- Parameter: top, to keep only the most frequent values (default: all).
-- The percentage is of all generations of all complete runs, whatever `top` hides.
WITH counts AS (
    SELECT run_id, sampled_dimension, count(*) AS generations
    FROM iterations
    WHERE sampled_dimension IS NOT NULL
    GROUP BY ALL
),
weighed AS (
    SELECT study, algorithm, dimension, shared_function_id AS function_id, suite, entrant,
           sampled_dimension, sum(counts.generations)::BIGINT AS iterations,
           round(exact_sum(weight * counts.generations), 9)::DECIMAL(38, 9) AS mass
    FROM counts JOIN run_weights USING (run_id)
    GROUP BY ALL
)
SELECT study, algorithm, dimension, function_id, sampled_dimension, iterations,
       100 * mass::DOUBLE / sum(mass) OVER cell AS percent, suite, entrant
FROM weighed
WINDOW cell AS (PARTITION BY study, algorithm, dimension, function_id)
QUALIFY row_number() OVER (cell ORDER BY mass DESC, sampled_dimension DESC)
        <= coalesce(getvariable('top'), 'infinity'::DOUBLE)
ORDER BY study, algorithm, dimension, function_id, sampled_dimension DESC
