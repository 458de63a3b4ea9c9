-- How many runs raised their count of targets reached, and from what to what, by each budget?
--
-- Parameters: targets (see target_grid); budgets, budgets_per_decade (see budget_grid);
--             per_function (default false: all functions together, and function_id is NULL).
-- `budget` is the first that covers the step. It is NULL for the targets not reached within any.
WITH grid AS MATERIALIZED (SELECT * FROM budget_grid),
arrivals AS MATERIALIZED (
    SELECT study, algorithm, dimension,
           if(getvariable('per_function'), function_id, NULL) AS function_id,
           if(hitting_time IS NULL, NULL, budgets[1 + list_reduce(
               strides, lambda n, stride: if(budgets[n + stride] < hitting_time, n + stride, n), 0
           )]) AS budget,
           sign, reached_before, reached, count(*) AS run_count
    FROM target_steps JOIN grid USING (study, dimension)
    GROUP BY ALL
)
SELECT * FROM arrivals
UNION ALL
-- A step of no runs over all targets, so that every budget has a row.
SELECT study, algorithm, dimension, function_id, unnest(budgets), 1, 0, all_targets, 0
FROM (
    SELECT study, algorithm, dimension, function_id, max(reached) AS all_targets
    FROM arrivals GROUP BY ALL
)
JOIN grid USING (study, dimension)
