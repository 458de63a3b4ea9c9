-- What share of all (run, target) pairs is reached within each budget?
--
-- Parameters: targets, budgets, budgets_per_decade, per_function (see budget_steps).
WITH arrivals AS MATERIALIZED (
    SELECT study, algorithm, dimension, function_id, budget,
           sum(run_count * (reached - reached_before)) AS pairs
    FROM budget_steps
    GROUP BY ALL
),
every_budget AS (
    SELECT * FROM arrivals
    UNION ALL
    SELECT study, algorithm, dimension, function_id, unnest(budgets), 0
    FROM (SELECT DISTINCT study, algorithm, dimension, function_id FROM arrivals)
    JOIN budget_grid USING (study, dimension)
)
SELECT study, algorithm, dimension, function_id, budget,
       sum(sum(pairs)) OVER (curve ORDER BY budget NULLS LAST) / sum(sum(pairs)) OVER curve AS share
FROM every_budget
GROUP BY study, algorithm, dimension, function_id, budget
WINDOW curve AS (PARTITION BY study, algorithm, dimension, function_id)
QUALIFY budget IS NOT NULL
ORDER BY study, algorithm, dimension, function_id, budget
