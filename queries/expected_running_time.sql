-- How many evaluations does an algorithm need for a target, if it restarts until it succeeds?
--
-- Parameter: targets, a list (default: the powers of ten from 1e2 to 1e-8; see target_grid).
WITH whole AS (SELECT sample, id, weight, NULL::BIGINT AS budget FROM sample_runs)
SELECT study, algorithm, dimension, function_id, times.measure, target, runs, successes, ert,
       ert / nullif(dimension, 0) AS ert_per_dimension, suite, entrant, instances
FROM running_times(whole) AS times JOIN samples USING (sample)
ORDER BY sample, difficulty
