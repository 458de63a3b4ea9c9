-- What did each run achieve, and what may it be compared with?
--
-- `value` is the precision where any run knows the instance's optimum, and otherwise the raw
-- f_best; `measure` says which. `loss` = sign * value is lower the better, also for a maximised raw
-- value. A run that saw nothing but NaN has an infinite loss. Runs that were interrupted or logged
-- no values are left out.
--
-- Values are comparable within a `ground`: all precisions on a problem, or the raw values on one of
-- its instances. Runs that logged no evaluations share a ground only within their study.
-- `weight` sums to 1 over an entrant's runs on an instance.
-- `allowance` is the last evaluation of which the run says anything, or NULL if there is no limit.
WITH stated AS (
    SELECT *, if(maximize, -1, 1) AS direction,
           -- The benchmarks' own loggers write distances, whose optimum is 0 on every instance.
           if(f_opt = 0 AND regexp_matches(suite, '^(bbob|sbox|cec)'), NULL, f_opt) AS own_optimum
    FROM run_labels
),
optima AS (
    SELECT problem, instance, direction, direction * min(direction * own_optimum) AS shared_optimum
    FROM stated
    WHERE own_optimum IS NOT NULL
    GROUP BY problem, instance, direction
),
measured AS (
    -- `optimum` is set where the run's precisions must be derived: it states no optimum, or clearly
    -- another one than the rest, as it can in archives that were copied together.
    SELECT *, if(precision IS NULL
                 OR abs(own_optimum - shared_optimum) > 1e-4 * greatest(abs(shared_optimum), 1),
                 shared_optimum, NULL) AS optimum,
           if(coalesce(f_opt, precision, optimum) IS NULL, 'f_best', 'precision') AS measure,
           if(measure = 'f_best', direction, 1) AS sign,
           -- least() skips NULL and takes NaN as greatest.
           least(loss_of(f_best, precision, measure, direction, optimum), 'infinity') AS loss,
           -- A run that stopped by its own rule, or is solved, would have stayed as it was.
           budget IS NULL AND (converged OR (measure = 'precision' AND loss <= 1e-8)) AS finished,
           evaluations IS NULL AS untimed,
           if(untimed, NULL, coalesce(budget, evaluations)) AS given
    FROM stated LEFT JOIN optima USING (problem, instance, direction)
    WHERE NOT cut_off AND coalesce(precision, f_best) IS NOT NULL
),
-- A finished run was given at least as much as the longest run of its entrant.
longest AS (
    SELECT entrant_id, dimension, if(bool_and(finished), NULL, max(given)) AS most_given
    FROM measured
    GROUP BY ALL
),
cells AS (
    SELECT entrant_id, problem, instance, measure, sign, untimed, 1 / count(*) AS weight,
           dense_rank() OVER (ORDER BY
               problem, measure, sign, if(measure = 'f_best', instance, NULL),
               if(untimed, min(study), NULL)
           ) AS ground
    FROM measured
    GROUP BY entrant_id, problem, instance, measure, sign, untimed
)
SELECT run_id, study, algorithm, dimension, function_id, instance, run,
       suite, function_name, evaluations, stop_reason, measure, sign, loss, sign * loss AS value,
       entrant, weight, if(finished AND NOT untimed, most_given, given) AS allowance,
       row_number() OVER (ORDER BY entrant_id, problem, instance, run) AS id,
       entrant_id, problem, ground, direction, optimum, f_best, cpu_seconds
FROM measured
JOIN cells USING (entrant_id, problem, instance, measure, sign, untimed)
JOIN longest USING (entrant_id, dimension)
