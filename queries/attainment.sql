-- What share of the runs reaches each target within each budget?
--
-- Parameters: targets, by, budgets, budgets_per_decade (see budget_steps).
WITH arrivals AS (
    SELECT curve, budget, run_count,
           targets[sign * (1 + unnest(range(reached_before, reached)))] AS target,
           whole_units(weight)::HUGEINT * run_count AS units
    FROM budget_steps CROSS JOIN target_grid
),
shares AS (
    SELECT curve, target, budget,
           (sum(sum(run_count)) OVER whole)::BIGINT AS runs,
           (sum(sum(run_count)) OVER so_far)::BIGINT AS successes,
           sum(sum(units)) OVER so_far / sum(sum(units)) OVER whole AS share
    FROM arrivals
    GROUP BY curve, target, budget
    WINDOW whole AS (PARTITION BY curve, target), so_far AS (whole ORDER BY budget NULLS LAST)
    QUALIFY budget IS NOT NULL
)
SELECT study, algorithm, dimension, function_id, target, budget, runs, successes, share,
       contest, suite, entrant, "group", instances, coalesce(allowance < budget, false) AS cut_short
FROM shares JOIN curve_budgets USING (curve)
ORDER BY curve, target DESC, budget
