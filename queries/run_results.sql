-- What did each run achieve, and what may it be compared with?
--
-- `value` is the precision where any run knows the instance's optimum, and otherwise the raw f_best;
-- `measure` says which. `loss` = sign * value is lower the better, also for a maximised raw value.
-- A run that saw nothing but NaN has an infinite loss.
-- Runs that were interrupted or logged no values are left out.
--
-- Values are comparable within a `ground`: all precisions on a problem, or the raw values on one of
-- its instances. Runs that logged no evaluations share a ground only within their study.
-- `weight` sums to 1 over an entrant's runs on an instance.
-- `allowance` is the last evaluation of which the run says anything, or NULL if there is no limit.
WITH optima AS (
    -- Logs of BBOB that hold only distances state 0, which is not the optimum of the raw values.
    SELECT problem, instance, maximize, min(f_opt) AS optimum
    FROM run_labels
    WHERE f_opt <> 0 OR (f_opt = 0 AND suite NOT IN ('bbob', 'sbox'))
    GROUP BY ALL
),
measured AS (
    SELECT *, if(maximize, -1, 1) AS direction,
           if(coalesce(f_opt, precision, optimum) IS NULL, 'f_best', 'precision') AS measure,
           if(measure = 'f_best', direction, 1) AS sign,
           least(  -- least() skips NULL and takes NaN as greatest
               if(measure = 'f_best', sign * f_best, coalesce(precision, direction * (f_best - optimum))),
               'infinity'
           ) AS loss,
           -- A run that stopped by its own rule, with no budget on record, would have stayed there.
           -- A run of the runner's says so in these words; one that is solved has no more to gain.
           budget IS NULL AND (
               coalesce(stop_reason IN ('stagnation', 'target'), false)
               OR (measure = 'precision' AND loss <= 1e-8)
           ) AS finished,
           if(evaluations IS NULL, NULL, coalesce(budget, evaluations)) AS given
    FROM run_labels LEFT JOIN optima USING (problem, instance, maximize)
    WHERE NOT cut_off AND coalesce(precision, f_best) IS NOT NULL
),
-- A finished run was given at least as much as the longest run of its entrant.
longest AS (
    SELECT entrant_id, dimension, if(bool_and(finished), NULL, max(given)) AS most_given
    FROM measured
    GROUP BY ALL
),
cells AS (
    SELECT entrant_id, problem, instance, measure, sign, evaluations IS NULL AS untimed,
           1 / count(*) AS weight,
           dense_rank() OVER (ORDER BY
               problem, measure, sign, if(measure = 'f_best', instance, NULL),
               if(untimed, min(study), NULL)
           ) AS ground
    FROM measured
    GROUP BY entrant_id, problem, instance, measure, sign, untimed
)
SELECT run_id, study, algorithm, dimension, function_id, instance, run,
       suite, function_name, evaluations, stop_reason, measure, sign, loss, sign * loss AS value,
       entrant, weight, if(finished, most_given, given) AS allowance,
       row_number() OVER (ORDER BY entrant_id, problem, instance, run) AS id,
       entrant_id, problem, ground, direction, optimum, f_best, cpu_seconds
FROM (SELECT *, evaluations IS NULL AS untimed FROM measured)
JOIN cells USING (entrant_id, problem, instance, measure, sign, untimed)
JOIN longest USING (entrant_id, dimension)
