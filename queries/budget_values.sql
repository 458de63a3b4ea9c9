-- What was each run's best value after each budget of evaluations?
--
-- Parameters: budgets, budgets_per_decade (see budget_grid).
-- A run that has stopped keeps its last value. Before its first value, its loss is infinite.
WITH numbered AS MATERIALIZED (
    SELECT row_number() OVER () AS id, *
    FROM run_results JOIN budget_grid USING (study, dimension)
    WHERE evaluations IS NOT NULL
),
-- The best loss between two budgets. A binary search counts the budgets already passed.
periods AS (
    SELECT id,
           list_reduce(
               strides,
               lambda n, stride: if(budgets[n + stride] < progress.evaluations, n + stride, n),
               0
           ) AS passed,
           least(min(if(measure = 'precision', precision, sign * f_best)), 'infinity') AS loss
    FROM progress JOIN numbered USING (run_id)
    GROUP BY ALL
    UNION ALL
    SELECT id, 0, 'infinity'::DOUBLE FROM numbered
),
steps AS (
    SELECT *, lead(passed) OVER (PARTITION BY id ORDER BY passed, loss DESC) AS passed_next
    FROM periods
)
SELECT run_id, study, algorithm, dimension, function_id, instance, run, measure,
       unnest(budgets[passed + 1 : coalesce(passed_next, len(budgets))]) AS budget,
       sign * steps.loss AS value
FROM steps JOIN numbered USING (id)
