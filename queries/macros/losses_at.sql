-- The rows of a table that names runs (`id`) and a `budget`, with each run's `loss` by then.
-- Only a run that went on beyond the budget needs its progress read.
CREATE MACRO losses_at(wanted) AS TABLE
WITH asked AS MATERIALIZED (
    SELECT wanted_rows.*, if(budget < run_results.evaluations, NULL, loss) AS final_loss
    FROM query_table(wanted) AS wanted_rows JOIN run_results USING (id)
),
early AS (
    SELECT id, list_sort(list(budget)) AS budgets
    FROM (SELECT DISTINCT id, budget FROM asked WHERE final_loss IS NULL)
    GROUP BY id
)
SELECT asked.* EXCLUDE (final_loss), coalesce(final_loss, loss) AS loss
FROM asked LEFT JOIN losses_along(early) USING (id, budget)
