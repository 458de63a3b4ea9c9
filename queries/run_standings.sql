-- Where does each run stand among all runs on its function, from every study of the suite?
--
-- Parameters: budget (default: the largest that every algorithm on the function had);
--             target, the precision at which a function counts as solved (1e-8).
-- Runs that solved the function within the budget come first, the quicker the better. The others
-- follow by their best value at the budget. Equal runs share a `standing`; 1 is the best.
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
)
SELECT suite, dimension, function_id, budget, study, algorithm, run_id,
       dense_rank() OVER (ORDER BY suite, dimension, function_id, measure, sign) AS problem,
       dense_rank() OVER (
           PARTITION BY suite, dimension, function_id, measure, sign
           ORDER BY solved_at NULLS LAST,
                    CASE WHEN budget IS NULL THEN loss
                         WHEN solved_at IS NULL THEN least(best, 'infinity')
                    END
       ) AS standing
FROM numbered LEFT JOIN at_budget USING (id)
