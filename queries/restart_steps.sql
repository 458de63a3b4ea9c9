-- From which running times are the restarts of each curve simulated?
--
-- Parameters: targets (see target_grid); by (see curves);
--             budgets, budgets_per_decade (see budget_grid).
-- A row is a function of a curve. The lists describe steps of target_steps: one run `spent` so many
-- evaluations on the targets from `reached_before` to `reached`, and `hit` them or not. Restarts go
-- on where runs end, so the default budgets reach a hundred times as far as the longest run.
WITH steps AS (
    SELECT sample, list(reached_before::INTEGER) AS reached_before,
           list(reached::INTEGER) AS reached,
           list(coalesce(hitting_time, evaluations)) AS spent,
           list(hitting_time IS NOT NULL) AS hit, list(weight) AS weights
    FROM target_steps JOIN sample_runs USING (id)
    GROUP BY sample
),
extended AS (
    SELECT study, dimension, coalesce(getvariable('budgets_per_decade'), 20) AS per_decade,
           if(getvariable('budgets') IS NOT NULL, budgets, list_sort(list_distinct(budgets || [
               round(least(10 ** (k / per_decade), 1e18))::BIGINT
               FOR k IN range(ceil(per_decade * log10(100.0 * budgets[-1]))::BIGINT + 1)
           ]))) AS budgets
    FROM budget_grid
)
SELECT curve, study, algorithm, dimension, function_id, contest, suite, entrant, "group", instances,
       "cross", budgets, steps.* EXCLUDE (sample)
FROM curves
JOIN steps USING (sample)
JOIN extended USING (study, dimension)
LEFT JOIN curve_crosses USING (curve)
ORDER BY curve, sample
