-- Against whom is everybody tested on each problem? The best placed entrant among those who ran it.
--
-- Parameters: budget, target (see run_standings).
-- A leader that owes its place to this very problem was picked by the runs that are then tested,
-- and `picked_here` says so. Its tests must be corrected as if all pairs had been tried.
WITH totals AS (
    SELECT contest_id, tier, problem, entrant_id, rank,
           sum(rank) OVER (PARTITION BY contest_id, tier, entrant_id) AS total
    FROM function_ranks
),
elsewhere AS (
    SELECT *, rank() OVER (field ORDER BY total - rank) = 1
              AND count(*) OVER (PARTITION BY contest_id, tier, problem, total - rank) = 1
               AS leads_anyway
    FROM totals
    WINDOW field AS (PARTITION BY contest_id, tier, problem)
)
SELECT problem, entrant_id, NOT leads_anyway AS picked_here
FROM elsewhere
QUALIFY row_number() OVER (PARTITION BY problem ORDER BY contest_id, tier, total, entrant_id) = 1
