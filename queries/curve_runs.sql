-- Which runs make up each curve, and with what `weight`? It is 1 for the weightiest of the curve.
--
-- Parameter: by (see curves). Instances weigh the same in a function, and functions in a curve.
WITH shares AS (
    SELECT sample, id, weight / round(sum(weight) OVER (PARTITION BY sample)) AS share
    FROM sample_runs
)
SELECT curve, sample, id, round(share / max(share) OVER (PARTITION BY curve), 14) AS weight
FROM curves JOIN shares USING (sample)
