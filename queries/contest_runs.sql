-- Which runs take part in each contest? A row for each contest and run, with run_results' columns.
SELECT contest_id, has_rival, run_results.*
FROM (SELECT contest_id, has_rival, entrant_id, unnest(grounds) AS ground FROM contestants)
JOIN run_results USING (entrant_id, ground)
