-- The rows of a table of pairs (see pair_runs), with both entrants' names and their rank_sums.
-- The statistics are NULL where the two share no ground, or no budget at which both had a value.
CREATE MACRO duels(pairs) AS TABLE
WITH entries AS (
    FROM pair_runs(pairs) LEFT JOIN (SELECT id, solved_at FROM run_milestones) USING (id)
)
SELECT *
FROM query_table(pairs)
LEFT JOIN rank_sums(entries) USING (meeting)
JOIN problems USING (problem)
JOIN (SELECT entrant_id AS own_id, study, algorithm, entrant FROM entrant_names) USING (own_id)
JOIN (
    SELECT entrant_id AS other_id, study AS other_study, algorithm AS other_algorithm,
           entrant AS other_entrant
    FROM entrant_names
) USING (other_id)
