-- Where does each run stand among all runs on its function, from every study of the suite?
--
-- Parameters: budget (default: the largest that every algorithm on the function had);
--             target, the precision at which a function counts as solved (1e-8).
-- Runs that solved the function within the budget come first, the quicker the better. The others
-- follow by their best value at the budget. A lower `standing` is better, and a run shares it with
-- the run before it if their values differ by no more than the `resolution` below.
-- A study that logged no evaluations has no budget to share, and is ordered alone, by final values.
WITH results AS MATERIALIZED (SELECT * FROM run_results),
studies AS (
    SELECT study, dimension, max(evaluations) AS longest,
           -- Problems of no published suite are the same only if their names are.
           lower(min(suite)) || if(
               lower(min(suite)) IN ('custom', 'unknown'),
               ': ' || list_sort(list(DISTINCT coalesce(function_name, study)))
                       .array_to_string(', '),
               ''
           ) || if(longest IS NULL, ' in ' || study, '') AS suite
    FROM results
    GROUP BY study, dimension
),
-- The budget that an algorithm had, as far as the archive can tell.
allowances AS (
    SELECT study, algorithm, dimension,
           CASE WHEN bool_and(measure = 'precision')
                 AND max(loss) <= coalesce(getvariable('target'), 1e-8)
                    THEN NULL  -- It solved everything, so no budget held it back.
                WHEN count(stop_reason) > 0
                    THEN max(longest)  -- A run that ended early did so by its own rule.
                ELSE max(evaluations)
           END AS allowance
    FROM results JOIN studies USING (study, dimension)
    GROUP BY study, algorithm, dimension
),
numbered AS MATERIALIZED (
    SELECT row_number() OVER () AS id, results.* REPLACE (studies.suite AS suite),
           coalesce(getvariable('budget'), min(allowance) OVER problem, max(longest) OVER problem)
               AS budget
    FROM results
    JOIN studies USING (study, dimension)
    JOIN allowances USING (study, algorithm, dimension)
    WINDOW problem AS (PARTITION BY studies.suite, dimension, function_id, measure, sign)
    QUALIFY evaluations IS NOT NULL OR budget IS NULL
),
at_budget AS (
    SELECT id,
           min(if(measure = 'precision', precision, sign * f_best)) AS best,
           min(progress.evaluations) FILTER (
               measure = 'precision' AND precision <= coalesce(getvariable('target'), 1e-8)
           ) AS solved_at
    FROM progress JOIN numbered USING (run_id)
    WHERE progress.evaluations <= budget
    GROUP BY id
),
scored AS (
    SELECT *, dense_rank() OVER (ORDER BY suite, dimension, function_id, measure, sign) AS problem,
           CASE WHEN budget IS NULL THEN loss
                WHEN solved_at IS NULL THEN least(best, 'infinity')
           END AS score,
           -- Runs in one local optimum differ in their last digits, which must decide nothing.
           greatest(
               if(measure = 'precision', least(getvariable('target'), 1e-8), 0),
               1e-8 * least(abs(score), 1)
           ) AS resolution
    FROM numbered LEFT JOIN at_budget USING (id)
),
steps AS (
    SELECT *, solved_at IS DISTINCT FROM lag(solved_at) OVER best_first
              OR score > lag(score) OVER best_first + resolution AS behind_the_last
    FROM scored
    WINDOW best_first AS (PARTITION BY problem ORDER BY solved_at NULLS LAST, score)
)
SELECT suite, dimension, function_id, budget, study, algorithm, run_id, problem,
       count(*) FILTER (behind_the_last)
           OVER (PARTITION BY problem ORDER BY solved_at NULLS LAST, score) AS standing
FROM steps
