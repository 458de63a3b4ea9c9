-- How many times faster than a baseline is each algorithm, on the targets that both reach?
--
-- Parameters: baseline ('standard'); targets (see expected_running_time).
-- `speedup` is the geometric mean of the ratios of expected running times, and `cpu_speedup` the
-- same in CPU seconds. They say nothing of the targets that only one of the two reached, so those
-- are counted beside them.
WITH costs AS (
    SELECT study, algorithm, dimension, function_id, sum(cpu_seconds) / sum(evaluations) AS cost
    FROM runs
    WHERE cpu_seconds > 0
    GROUP BY ALL
),
times AS MATERIALIZED (
    SELECT *, if(successes > 0, ln(ert), NULL) AS log_ert, log_ert + ln(cost) AS log_seconds
    FROM expected_running_time LEFT JOIN costs USING (study, algorithm, dimension, function_id)
)
SELECT study, dimension, own.algorithm,
       exp(avg(baseline.log_ert - own.log_ert)) AS speedup,
       exp(avg(baseline.log_seconds - own.log_seconds)) AS cpu_speedup,
       count(*) FILTER (own.successes > 0 AND baseline.successes > 0) AS reached_by_both,
       count(*) FILTER (own.successes > 0 AND baseline.successes = 0) AS only_by_algorithm,
       count(*) FILTER (own.successes = 0 AND baseline.successes > 0) AS only_by_baseline
FROM times AS own JOIN times AS baseline USING (study, dimension, function_id, measure, target)
WHERE baseline.algorithm = coalesce(getvariable('baseline'), 'standard')
GROUP BY ALL
ORDER BY study, dimension, speedup DESC, own.algorithm
