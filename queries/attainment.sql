-- What share of the runs reaches each target within each budget?
--
-- Parameters: targets, budgets, budgets_per_decade, per_function (see budget_steps).
WITH arrivals AS MATERIALIZED (
    SELECT study, algorithm, dimension, function_id,
           targets[sign * (1 + unnest(range(reached_before, reached)))] AS target,
           budget, run_count
    FROM budget_steps CROSS JOIN target_grid
),
every_budget AS (
    SELECT * FROM arrivals
    UNION ALL
    SELECT study, algorithm, dimension, function_id, target, unnest(budgets), 0
    FROM (SELECT DISTINCT study, algorithm, dimension, function_id, target FROM arrivals)
    JOIN budget_grid USING (study, dimension)
)
SELECT study, algorithm, dimension, function_id, target, budget,
       (sum(sum(run_count)) OVER curve)::BIGINT AS runs,
       (sum(sum(run_count)) OVER (curve ORDER BY budget NULLS LAST))::BIGINT AS successes,
       successes / runs AS share
FROM every_budget
GROUP BY study, algorithm, dimension, function_id, target, budget
WINDOW curve AS (PARTITION BY study, algorithm, dimension, function_id, target)
QUALIFY budget IS NOT NULL
ORDER BY study, algorithm, dimension, function_id, target DESC, budget
