-- Which algorithm is best over all functions? Its mean rank in each tier of each contest.
--
-- Parameters: budget, target (see run_standings).
-- `ranks` lists its ranks on the functions, and `budget` is the smallest on any of them.
-- An entrant that is in no ranking has a row that says why it is `left_out`.
WITH ranked AS MATERIALIZED (
    SELECT suite, dimension, min(budget) AS budget, study, algorithm,
           count(*) AS functions, avg(rank) AS mean_rank, list(rank ORDER BY problem) AS ranks,
           contest, tier, main, entrant, max(budget) AS largest_budget,
           bool_or(cut_short) AS cut_short, contest_id
    FROM function_ranks
    GROUP BY ALL
),
unranked AS (
    SELECT suite, dimension, study, algorithm, 0 AS functions, contest, tier, main, entrant,
           false AS cut_short, left_out
    FROM entrants ANTI JOIN ranked USING (study, algorithm, dimension)
    QUALIFY row_number() OVER (
        PARTITION BY study, algorithm, dimension ORDER BY main DESC, contest, tier
    ) = 1
)
SELECT suite, dimension, contest, tier, budget, entrant, functions, mean_rank, left_out,
       study, algorithm, main, largest_budget, cut_short, restart, ranks
FROM (FROM ranked UNION ALL BY NAME FROM unranked)
LEFT JOIN (SELECT study, algorithm, restart FROM algorithms) USING (study, algorithm)
ORDER BY suite, dimension, contest_id, tier, mean_rank, study, algorithm
