-- How many times faster than a baseline is each algorithm, on the targets that both reach?
--
-- Parameters: baseline, an entrant or algorithm ('standard'), which is that of the same study if
--             several have it; targets (see expected_running_time); budget (see compare).
-- Runs count up to the budget that both had. `speedup` is the geometric mean of the ratios of
-- expected running times, over the targets of a function and then over the `functions`, and
-- `cpu_speedup` the same in CPU seconds. They say nothing of the targets that only one of the two
-- reached, so those are counted beside them.
WITH present AS MATERIALIZED (
    SELECT problem, entrant_id, study, algorithm, entrant,
           exact_sum(weight * cpu_seconds)
               / exact_sum(if(cpu_seconds IS NULL, NULL, weight * evaluations)) AS cost
    FROM run_results
    GROUP BY ALL
),
candidates AS (
    SELECT problem, own.entrant_id AS own_id, baseline.entrant_id AS other_id,
           baseline.entrant AS baseline,
           nullif(baseline.cost, 0) / nullif(own.cost, 0) AS cost_ratio
    FROM present AS own JOIN present AS baseline USING (problem)
    WHERE coalesce(getvariable('baseline'), 'standard') IN (baseline.entrant, baseline.algorithm)
    QUALIFY own.study = baseline.study
        OR NOT bool_or(own.study = baseline.study) OVER (PARTITION BY own.entrant_id, problem)
),
pairs AS MATERIALIZED (
    SELECT *, row_number() OVER (ORDER BY own_id, other_id, problem) AS meeting FROM candidates
),
sides AS (
    SELECT if(own, meeting, -meeting) AS sample, id, weight, budget
    FROM pair_runs(pairs) WHERE NOT silent
),
times AS MATERIALIZED (FROM running_times(sides)),
by_function AS (
    SELECT own.sample AS meeting,
           exact_sum(if(isfinite(own.ert + baseline.ert), ln(baseline.ert / own.ert), NULL))
               / count_if(isfinite(own.ert + baseline.ert)) AS log_ratio,
           count_if(own.successes > 0 AND baseline.successes > 0) AS by_both,
           count_if(own.successes > 0 AND baseline.successes = 0) AS by_own,
           count_if(own.successes = 0 AND baseline.successes > 0) AS by_baseline
    FROM times AS own
    JOIN times AS baseline ON baseline.sample = -own.sample
        AND (own.measure, own.difficulty) = (baseline.measure, baseline.difficulty)
    WHERE own.sample > 0
    GROUP BY own.sample
)
SELECT study, dimension, algorithm,
       exp(exact_sum(log_ratio) / count(log_ratio)) AS speedup,
       exp(exact_sum(log_ratio + ln(cost_ratio)) / count(log_ratio + cost_ratio)) AS cpu_speedup,
       sum(by_both)::BIGINT AS reached_by_both,
       sum(by_own)::BIGINT AS only_by_algorithm,
       sum(by_baseline)::BIGINT AS only_by_baseline,
       suite, entrant, baseline, count(*) AS functions
FROM by_function
JOIN pairs USING (meeting)
JOIN problems USING (problem)
JOIN entrant_names ON entrant_id = own_id
GROUP BY ALL
ORDER BY suite, dimension, speedup DESC, entrant, baseline
