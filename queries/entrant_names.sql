-- Which algorithm of which study is each entrant? A row for each `entrant_id` of run_labels.
SELECT entrant_id, study, algorithm, min(entrant) AS entrant
FROM run_labels
GROUP BY ALL
