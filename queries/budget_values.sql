-- What was each run's best value after each budget of evaluations?
--
-- Parameters: budgets, budgets_per_decade (see budget_grid).
-- The default budgets end with the run's allowance. At a budget of yours beyond that, it keeps its
-- last value and is marked as `cut_short`. Before its first value, its loss is infinite.
WITH wanted AS (
    SELECT id, budgets_within(budgets, allowance) AS budgets
    FROM run_results JOIN budget_grid USING (study, dimension)
    WHERE evaluations IS NOT NULL
)
SELECT run_id, study, algorithm, dimension, function_id, instance, run, measure,
       budget, sign * found.loss AS value, found.loss, suite, entrant, weight,
       coalesce(allowance < budget, false) AS cut_short
FROM losses_along(wanted) AS found JOIN run_results USING (id)
