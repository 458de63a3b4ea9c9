-- Why do runs end, how long do they last, and how often are they restarted on the way?
WITH ended AS (SELECT * REPLACE (if(cut_off, 'cut off', stop_reason) AS stop_reason) FROM runs)
SELECT study, dimension, algorithm, stop_reason,
       count(*) AS runs,
       100 * count(*) / sum(count(*)) OVER (PARTITION BY study, dimension, algorithm) AS percent,
       median(evaluations) AS median_evaluations,
       avg(resets) AS resets_per_run
FROM ended
GROUP BY study, dimension, algorithm, stop_reason
ORDER BY study, dimension, algorithm, stop_reason
