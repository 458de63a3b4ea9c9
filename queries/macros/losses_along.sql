-- Each run's `loss` after each of its budgets. The table has a row for a run (`id`), with a rising
-- list `budgets`. A loss is infinite before the run's first value, and stays after its last.
CREATE MACRO losses_along(schedules) AS TABLE
WITH scheduled AS MATERIALIZED (
    SELECT schedule.*, strides_for(budgets) AS strides
    FROM query_table(schedules) AS schedule
),
searched AS (
    SELECT id, budgets, strides, run_id, measure, direction, optimum
    FROM scheduled JOIN run_results USING (id)
),
-- The best loss between two budgets, and how many budgets had passed by then.
periods AS (
    SELECT id, count_before(budgets, strides, spent) AS passed, min(best) AS loss
    FROM progress_of(searched)
    GROUP BY ALL
    UNION ALL
    SELECT id, 0, 'infinity'::DOUBLE FROM scheduled
),
steps AS (
    SELECT *, lead(passed) OVER (PARTITION BY id ORDER BY passed, loss DESC) AS passed_next
    FROM periods
)
SELECT scheduled.* EXCLUDE (budgets, strides),
       unnest(budgets[passed + 1 : coalesce(passed_next, len(budgets))]) AS budget, loss
FROM steps JOIN scheduled USING (id)
