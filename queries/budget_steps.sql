-- How many runs raised their count of targets reached, and from what to what, by each budget?
--
-- Parameters: targets (see target_grid); by, budgets, budgets_per_decade (see curve_budgets).
-- `budget` is the first that covers the step. It is NULL for the targets not reached within any.
-- The runs of a row belong to one `curve` and have one `weight` in it.
WITH grid AS MATERIALIZED (
    SELECT dimension, suite, budgets, strides_for(budgets) AS strides,
           row_number() OVER (ORDER BY suite, dimension) AS grid_id
    FROM (SELECT DISTINCT suite, dimension, budgets FROM budget_grid)
),
ends AS MATERIALIZED (
    SELECT curve, grid_id, curve_budgets.budgets[-1] AS last
    FROM curve_budgets JOIN grid USING (suite, dimension)
),
arrivals AS (
    SELECT curve,
           if(hitting_time <= last,
              least(budgets[1 + count_before(budgets, strides, hitting_time)], last),
              NULL) AS budget,
           sign, reached_before, reached, weight, count(*) AS run_count
    FROM target_steps JOIN curve_runs USING (id) JOIN ends USING (curve) JOIN grid USING (grid_id)
    GROUP BY ALL
)
SELECT study, algorithm, dimension, function_id, steps.*
FROM (
    FROM arrivals
    UNION ALL
    -- Every budget needs a row, so each gets a step through all the targets that no run took.
    SELECT curve, unnest(budgets), 1, 0, len(targets), 0, 0
    FROM curve_budgets CROSS JOIN target_grid
) AS steps
JOIN curve_budgets USING (curve)
