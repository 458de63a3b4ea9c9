-- What share of all (run, target) pairs is reached within each budget?
--
-- Parameters: targets, by, budgets, budgets_per_decade (see budget_steps).
WITH arrivals AS (
    SELECT curve, budget, sum(whole_units(weight)::HUGEINT * pairs) AS units
    FROM (
        SELECT curve, budget, weight, sum(run_count * (reached - reached_before)) AS pairs
        FROM budget_steps GROUP BY ALL
    )
    GROUP BY ALL
),
shares AS (
    SELECT curve, budget,
           sum(units) OVER (PARTITION BY curve ORDER BY budget NULLS LAST)
               / sum(units) OVER (PARTITION BY curve) AS share
    FROM arrivals
    QUALIFY budget IS NOT NULL
)
SELECT study, algorithm, dimension, function_id, budget, share,
       contest, suite, entrant, "group", instances, curve, "cross",
       coalesce(allowance < budget, false) AS cut_short
FROM shares JOIN curve_budgets USING (curve) LEFT JOIN curve_crosses USING (curve)
ORDER BY curve, budget
