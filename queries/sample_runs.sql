-- Which runs are in each sample? `uneven_weight` is NULL where they all weigh the same.
SELECT sample, id, weight, sign, measure = 'precision' AS floored,
       if(min(weight) OVER sampled = max(weight) OVER sampled, NULL, weight) AS uneven_weight
FROM (SELECT sample, entrant_id, unnest(grounds) AS ground FROM samples)
JOIN run_results USING (entrant_id, ground)
WINDOW sampled AS (PARTITION BY sample)
