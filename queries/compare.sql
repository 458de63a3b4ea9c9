-- For each pair of algorithms on each function, whose runs are better, and how clearly?
--
-- Parameters: budget, target (see run_standings).
-- `effect` is Vargha and Delaney's A: the chance that a run of `algorithm` beats one of
-- `other_algorithm`, a tie counting half. `z` is the rank-sum statistic in standard deviations,
-- corrected for ties and continuity; positive favours `algorithm`.
WITH entrants AS MATERIALIZED (
    SELECT problem, suite, dimension, function_id, budget, study, algorithm,
           list(standing) AS standings
    FROM run_standings
    GROUP BY ALL
),
pairs AS MATERIALIZED (
    SELECT row_number() OVER () AS pair, one.*,
           other.study AS other_study, other.algorithm AS other_algorithm,
           other.standings AS other_standings
    FROM entrants AS one JOIN entrants AS other USING (problem)
    WHERE (one.study, one.algorithm) < (other.study, other.algorithm)
),
ties AS (
    SELECT pair, standing, count_if(own) AS own_runs, count(*) AS tied,
           sum(tied - own_runs) OVER (PARTITION BY pair ORDER BY standing DESC) AS others_no_better
    FROM (
        SELECT pair, unnest(standings) AS standing, true AS own FROM pairs
        UNION ALL
        SELECT pair, unnest(other_standings), false FROM pairs
    )
    GROUP BY pair, standing
),
statistics AS (
    SELECT pair, sum(own_runs)::BIGINT AS m, sum(tied)::BIGINT - m AS n,
           sum(own_runs * (others_no_better - (tied - own_runs) / 2)) AS wins,
           wins - m * n / 2 AS excess,
           m * n / 12 * (m + n + 1 - sum(tied ** 3 - tied) / ((m + n) * (m + n - 1))) AS variance
    FROM ties
    GROUP BY pair
)
SELECT suite, dimension, function_id, budget, study, algorithm, other_study, other_algorithm,
       m AS runs, n AS other_runs, wins / (m * n) AS effect,
       if(excess = 0, 0, (excess - sign(excess) / 2) / sqrt(variance)) AS z
FROM pairs JOIN statistics USING (pair)
ORDER BY suite, dimension, function_id, study, algorithm, other_study, other_algorithm
