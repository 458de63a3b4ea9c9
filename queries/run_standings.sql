-- Where does each run stand among those on its function, in each tier of each contest?
--
-- Parameters: budget (see tiers); target (see run_milestones).
-- A lower `standing` is better. macros/standings.sql says how runs are ordered, and when they tie.
-- A `meeting` is a tier on a problem, and standings count within it and a `ground`.
WITH meetings AS MATERIALIZED (
    SELECT *, row_number() OVER (ORDER BY contest_id, tier, problem) AS meeting
    FROM (SELECT DISTINCT contest_id, tier, problem FROM tiers WHERE has_rival)
),
entries AS (
    SELECT meeting, ground, id, budget, solved_at, cut_short
    FROM tier_runs
    JOIN meetings USING (contest_id, tier, problem)
    LEFT JOIN (SELECT id, solved_at FROM run_milestones) USING (id)
)
SELECT suite, dimension, function_id, budget, study, algorithm, run_id, problem, standing,
       entrant, contest_id, tier, meeting, found.ground, entrant_id, weight, cut_short
FROM standings(entries) AS found
JOIN meetings USING (meeting)
JOIN run_results USING (id, problem)
