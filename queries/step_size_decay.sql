-- How fast does the step size shrink early in a run, in powers of ten for each 100 generations?
--
-- Parameter: generations, how many to fit a line to (100). A run's fit ends at its first reset.
WITH early AS (
    SELECT study, algorithm, dimension, function_id, run_id, generation, sigma
    FROM iterations SEMI JOIN (FROM runs WHERE cut_off IS NOT TRUE) USING (run_id)
    WHERE generation <= coalesce(getvariable('generations'), 100) AND sigma > 0
    QUALIFY bool_or(reset) OVER (PARTITION BY run_id ORDER BY generation) IS NOT TRUE
),
slopes AS (
    SELECT study, algorithm, dimension, function_id, run_id,
           -100 * regr_slope(log10(sigma), generation) AS decay
    FROM early
    GROUP BY ALL
    HAVING count(*) > 1
)
SELECT study, algorithm, dimension, function_id, median(decay) AS median_decay
FROM slopes
GROUP BY ALL
ORDER BY study, algorithm, dimension, function_id
