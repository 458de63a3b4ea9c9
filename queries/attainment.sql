-- What share of the runs reaches each target within each budget?
--
-- Parameters: targets (see run_targets); budgets, budgets_per_decade (see budget_grid);
--             per_function (default false: all functions together, and function_id is NULL).
WITH arrivals AS MATERIALIZED (
    SELECT study, algorithm, dimension,
           if(getvariable('per_function'), function_id, NULL) AS function_id, target,
           -- A binary search for the first budget that covers the hitting time.
           if(hitting_time IS NOT NULL, budgets[1 + list_reduce(
               strides, lambda n, stride: if(budgets[n + stride] < hitting_time, n + stride, n), 0
           )], NULL) AS budget,
           count(*) AS arrived
    FROM hitting_times JOIN budget_grid USING (study, dimension)
    GROUP BY ALL
),
curves AS (
    SELECT study, algorithm, dimension, function_id, target, sum(arrived)::BIGINT AS runs,
           list({'budget': budget, 'arrived': arrived}) AS arrivals
    FROM arrivals
    GROUP BY ALL
)
SELECT study, algorithm, dimension, function_id, target, budget, runs,
       coalesce(list_sum([a.arrived FOR a IN arrivals IF a.budget <= budget]), 0)::BIGINT
           AS successes,
       successes / runs AS share
FROM (SELECT curves.*, unnest(budgets) AS budget FROM curves JOIN budget_grid USING (study, dimension))
ORDER BY study, algorithm, dimension, function_id, target DESC, budget
