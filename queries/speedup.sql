-- How many times faster than a baseline is each algorithm, on the targets that both reach?
--
-- Parameters: baseline ('standard'); targets (see expected_running_time).
-- `speedup` is the geometric mean of the ratios of expected running times. It says nothing of the
-- targets that only one of the two reached, so those are counted beside it.
WITH times AS MATERIALIZED (SELECT * FROM expected_running_time)
SELECT study, dimension, own.algorithm,
       exp(avg(ln(baseline.ert) - ln(own.ert)) FILTER (isfinite(own.ert + baseline.ert)))
           AS speedup,
       count(*) FILTER (isfinite(own.ert + baseline.ert)) AS reached_by_both,
       count(*) FILTER (own.successes > 0 AND baseline.successes = 0) AS only_by_algorithm,
       count(*) FILTER (own.successes = 0 AND baseline.successes > 0) AS only_by_baseline
FROM times AS own JOIN times AS baseline USING (study, dimension, function_id, measure, target)
WHERE baseline.algorithm = coalesce(getvariable('baseline'), 'standard')
GROUP BY ALL
ORDER BY study, dimension, speedup DESC, own.algorithm
