-- How well did each run do at the budget of each tier of each contest that it is in?
--
-- Parameters: budget (see tiers); targets (see target_grid).
-- `weight` sums to 1 over an entrant's runs on a function. A run has one row that is `main` at
-- most.
WITH judged AS (
    SELECT contest_id, tier, id, budget, cut_short,
           weight / round(sum(weight) OVER (PARTITION BY contest_id, tier, entrant_id, problem))
               AS weight
    FROM tier_runs
)
SELECT contest, tier, main AND tier = 1 AS main, suite,
       run_id, study, algorithm, dimension, function_id, instance, run, entrant,
       budget, found.weight, measure, sign * found.loss AS value, found.loss,
       targets_reached(level_of(found.loss, origin, unit), gauge_sign, search) AS targets_hit,
       aocc, cut_short
FROM losses_at(judged) AS found
JOIN run_scales USING (id)
JOIN contests USING (contest_id, suite, dimension)
LEFT JOIN run_areas USING (id, budget)
CROSS JOIN target_grid
ORDER BY contest_id, tier, id
