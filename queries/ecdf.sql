-- What share of all (run, target) pairs is reached within each budget?
--
-- Parameters: targets, budgets, budgets_per_decade, per_function (see budget_steps).
WITH arrivals AS (
    SELECT study, algorithm, dimension, function_id, budget,
           sum(run_count * (reached - reached_before)) AS pairs
    FROM budget_steps
    GROUP BY ALL
)
SELECT study, algorithm, dimension, function_id, budget,
       sum(pairs) OVER (curve ORDER BY budget NULLS LAST) / sum(pairs) OVER curve AS share
FROM arrivals
WINDOW curve AS (PARTITION BY study, algorithm, dimension, function_id)
QUALIFY budget IS NOT NULL
ORDER BY study, algorithm, dimension, function_id, budget
