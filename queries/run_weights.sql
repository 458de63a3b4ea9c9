-- What does each complete run weigh, whether or not it logged values? Each instance's sum to 1.
SELECT *, 1 / count(*) OVER (PARTITION BY entrant_id, problem, instance) AS weight
FROM run_labels
WHERE NOT cut_off
