-- For pairs of algorithms on each function, whose runs are better, and how clearly?
--
-- Parameters: pairs, 'leader' (default) for each against the leader, or 'all';
--             reference, an entrant to take the leader's place, and to be the `other_` side;
--             budget (default: the largest that both had); target (see run_milestones).
-- macros/rank_sums.sql defines `effect` and `z`, which are high where `algorithm` is better.
-- `tests` is the size of the family of tests on that function.
WITH present AS MATERIALIZED (
    SELECT DISTINCT problem, entrant_id, entrant FROM run_results
),
centres AS MATERIALIZED (
    SELECT problem, entrant_id AS centre, picked_here FROM leaders
    WHERE getvariable('reference') IS NULL AND getvariable('pairs') IS DISTINCT FROM 'all'
    UNION ALL
    SELECT problem, entrant_id, false FROM present WHERE entrant = getvariable('reference')
),
candidates AS (
    SELECT problem, one.entrant_id AS own_id, other.entrant_id AS other_id, centre, picked_here
    FROM present AS one JOIN present AS other USING (problem) LEFT JOIN centres USING (problem)
    WHERE if(getvariable('reference') IS NULL,
             own_id < other_id AND coalesce(centre IN (own_id, other_id), true),
             own_id <> other_id AND other_id = centre)
),
pairs AS MATERIALIZED (
    SELECT *, row_number() OVER (ORDER BY problem, own_id, other_id) AS meeting FROM candidates
)
SELECT suite, dimension, function_id, budget, study, algorithm, other_study, other_algorithm,
       coalesce(runs, 0) AS runs, coalesce(other_runs, 0) AS other_runs, effect, z,
       entrant, other_entrant,
       CASE centre WHEN own_id THEN entrant WHEN other_id THEN other_entrant END AS reference,
       count(effect) OVER (PARTITION BY problem) AS rivals,
       if(picked_here, rivals * (rivals + 1) // 2, rivals) AS tests,
       coalesce(cut_short > 0, false) AS cut_short, even, grounds
FROM duels(pairs)
ORDER BY meeting
