-- At which evaluation did each run log its first value, and at which was it solved?
--
-- Parameter: target, the precision at which a run counts as solved (1e-8).
SELECT id, entrant_id, ground, min(spent) AS first_logged,
       min(spent) FILTER (
           measure = 'precision' AND best <= coalesce(getvariable('target'), 1e-8)
       ) AS solved_at
FROM progress_of(run_results)
GROUP BY ALL
