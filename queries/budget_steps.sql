-- Between which two budgets did runs raise their counts of targets reached, and how many runs?
--
-- Parameters: targets (see target_grid); budgets, budgets_per_decade (see budget_grid);
--             per_function (default false: all functions together, and function_id is NULL).
-- `budget` is the first that covers the step. It is NULL for the targets not reached within any.
SELECT study, algorithm, dimension,
       if(getvariable('per_function'), function_id, NULL) AS function_id,
       if(hitting_time IS NULL, NULL, budgets[1 + list_reduce(
           strides, lambda n, stride: if(budgets[n + stride] < hitting_time, n + stride, n), 0
       )]) AS budget,
       sign, reached_before, reached, count(*) AS run_count
FROM target_steps JOIN budget_grid USING (study, dimension)
GROUP BY ALL
