-- Which algorithm is best over all functions? Its mean rank; 1 is the best.
--
-- Parameters: budget, target (see run_standings).
-- On each function, algorithms are ordered by the mean rank of their runs. Only functions that all
-- algorithms of the suite and dimension ran take part; `ranks` lists the ranks on those.
WITH run_ranks AS MATERIALIZED (
    SELECT *, rank() OVER (PARTITION BY problem ORDER BY standing)
              + (count(*) OVER (PARTITION BY problem, standing) - 1) / 2 AS run_rank
    FROM run_standings
),
scores AS (
    SELECT problem, suite, dimension, budget, study, algorithm, avg(run_rank) AS score
    FROM run_ranks
    GROUP BY ALL
),
function_ranks AS (
    SELECT *, rank() OVER (PARTITION BY problem ORDER BY score)
              + (count(*) OVER (PARTITION BY problem, score) - 1) / 2 AS function_rank,
           count(DISTINCT (study, algorithm)) OVER (PARTITION BY suite, dimension) AS entrants,
           count(*) OVER (PARTITION BY problem) = entrants AS shared
    FROM scores
)
SELECT suite, dimension, min(budget) FILTER (shared) AS budget, study, algorithm,
       count(*) FILTER (shared) AS functions,
       avg(function_rank) FILTER (shared) AS mean_rank,
       list(function_rank ORDER BY problem) FILTER (shared) AS ranks
FROM function_ranks
WHERE entrants > 1
GROUP BY suite, dimension, study, algorithm
ORDER BY suite, dimension, mean_rank, study, algorithm
