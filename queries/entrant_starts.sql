-- From which evaluation on can each entrant be judged on each ground?
--
-- A log of generations, or of final values alone, says nothing of the evaluations before its first
-- row. The other columns are those of entrant_grounds.
SELECT *
FROM entrant_grounds
LEFT JOIN (
    SELECT entrant_id, ground, min(first_logged) AS first_logged FROM run_milestones GROUP BY ALL
) USING (entrant_id, ground)
