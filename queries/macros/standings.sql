-- The rows of a table of runs, each with its `standing` among those of its `meeting` and `ground`.
-- The table also has the columns id, budget and solved_at.
--
-- Runs that were solved within the budget come first, the quicker the better. The others follow by
-- their loss at the budget. A lower standing is better. Runs in one local optimum differ in their
-- last digits, so a run shares the standing of the one before it if it is within the `resolution`.
CREATE MACRO standings(entries) AS TABLE
WITH unsolved AS (FROM query_table(entries) WHERE (solved_at <= budget) IS NOT TRUE),
scored AS (
    SELECT * REPLACE (NULL::BIGINT AS solved_at),
           if(unit IS NULL,
              greatest(least(getvariable('target'), 1e-8), 1e-8 * least(abs(loss), 1)),
              1e-8 * least(100 * unit, 1)) AS resolution
    FROM losses_at(unsolved) LEFT JOIN (SELECT ground, unit FROM instance_scales) USING (ground)
    UNION ALL BY NAME
    FROM query_table(entries) WHERE solved_at <= budget
),
steps AS (
    SELECT *, solved_at IS DISTINCT FROM lag(solved_at) OVER best_first
              OR loss > lag(loss) OVER best_first + resolution AS behind_the_last
    FROM scored
    WINDOW best_first AS (PARTITION BY meeting, ground ORDER BY solved_at NULLS LAST, loss)
)
SELECT * EXCLUDE (loss, unit, resolution, behind_the_last),
       count(*) FILTER (behind_the_last) OVER (
           PARTITION BY meeting, ground ORDER BY solved_at NULLS LAST, loss
       ) AS standing
FROM steps
