-- What share of the runs reaches each target within each budget?
--
-- Parameters: targets, budgets, budgets_per_decade, per_function (see budget_steps).
WITH arrivals AS (
    SELECT study, algorithm, dimension, function_id,
           targets[sign * (1 + unnest(range(reached_before, reached)))] AS target,
           budget, run_count
    FROM budget_steps CROSS JOIN target_grid
)
SELECT study, algorithm, dimension, function_id, target, budget,
       (sum(sum(run_count)) OVER curve)::BIGINT AS runs,
       (sum(sum(run_count)) OVER (curve ORDER BY budget NULLS LAST))::BIGINT AS successes,
       successes / runs AS share
FROM arrivals
GROUP BY study, algorithm, dimension, function_id, target, budget
WINDOW curve AS (PARTITION BY study, algorithm, dimension, function_id, target)
QUALIFY budget IS NOT NULL
ORDER BY study, algorithm, dimension, function_id, target DESC, budget
