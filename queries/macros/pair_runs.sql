-- The runs with which two entrants meet on a problem: those on the grounds that both ran, at the
-- largest `budget` that both had, or at the variable `budget`. Nobody else has a say in either.
-- `pairs` has the columns meeting, problem, own_id and other_id.
--
-- `silent` says that one of the two had logged no value by that budget.
CREATE MACRO pair_runs(pairs) AS TABLE
WITH shared AS (
    SELECT meeting, own.ground, own_id, other_id,
           coalesce(
               getvariable('budget'),
               min(least(own.allowance, other.allowance)) OVER pair,
               max(greatest(own.longest, other.longest)) OVER pair
           ) AS budget,
           max(greatest(own.first_logged, other.first_logged)) OVER pair AS first_logged
    FROM query_table(pairs) AS paired
    JOIN entrant_starts AS own ON own.entrant_id = own_id AND own.problem = paired.problem
    JOIN entrant_starts AS other ON other.entrant_id = other_id AND other.ground = own.ground
    WINDOW pair AS (PARTITION BY meeting)
)
SELECT meeting, ground, id, own, weight, budget,
       coalesce(allowance < budget, false) AS cut_short,
       getvariable('budget') IS NULL AND coalesce(first_logged > budget, false) AS silent
FROM (SELECT *, unnest([own_id, other_id]) AS entrant_id, unnest([true, false]) AS own FROM shared)
JOIN run_results USING (entrant_id, ground)
