-- Why do runs end, how long do they last, and how often is their state reset on the way?
SELECT study, dimension, algorithm, stop_reason,
       count(*) AS runs,
       100 * count(*) / sum(count(*)) OVER (PARTITION BY study, dimension, algorithm) AS percent,
       median(evaluations) AS median_evaluations,
       avg(resets) AS resets_per_run
FROM runs
GROUP BY study, dimension, algorithm, stop_reason
ORDER BY study, dimension, algorithm, stop_reason
