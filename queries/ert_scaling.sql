-- How does each entrant's expected running time grow with the dimension, on each function?
--
-- Parameter: targets (see expected_running_time).
-- `exponent` is that of a fit to dimension^exponent, which needs successes in two dimensions.
-- `longest_per_dimension` is the longest run, which says how far an entrant without a success got.
WITH whole AS (SELECT sample, id, weight, NULL::BIGINT AS budget FROM sample_runs),
times AS (
    SELECT samples.* REPLACE (found.measure AS measure), found.* EXCLUDE (sample, measure)
    FROM running_times(whole) AS found JOIN samples USING (sample)
    WHERE dimension > 0
),
fits AS (
    SELECT entrant_id, function_id, measure, difficulty,
           regr_slope(ln(ert), ln(dimension) ORDER BY sample) AS exponent
    FROM (
        FROM times  -- Of several sets of instances in one dimension, the largest.
        QUALIFY row_number() OVER (
            PARTITION BY entrant_id, problem, measure, difficulty ORDER BY len(grounds) DESC, sample
        ) = 1
    )
    WHERE successes > 0
    GROUP BY ALL
    HAVING count(*) > 1
)
SELECT suite, study, algorithm, entrant, function_id, measure, instances, target, dimension,
       runs, successes, ert, ert / dimension AS ert_per_dimension,
       longest / dimension AS longest_per_dimension, exponent
FROM times LEFT JOIN fits USING (entrant_id, function_id, measure, difficulty)
ORDER BY suite, function_id, measure, difficulty, sample
