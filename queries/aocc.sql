-- How good is an algorithm over its whole budget? The area over the convergence curve, from 0 to 1.
--
-- Parameters: budget (default: the study's longest run in that dimension);
--             lower, upper: the values between which the log scale runs (1e-8, 1e2).
-- A run's quality is 0 at `upper` and 1 at `lower`, or the reverse for a maximised raw value.
-- The area is its mean over evaluations 1 ... budget.
WITH numbered AS MATERIALIZED (
    SELECT row_number() OVER () AS id, *,
           coalesce(getvariable('budget'), max(evaluations) OVER (PARTITION BY study, dimension))
               AS budget,
           coalesce(getvariable('lower'), 1e-8) AS lower,
           coalesce(getvariable('upper'), 1e2) AS upper
    FROM run_results
    WHERE evaluations IS NOT NULL
),
qualities AS (
    SELECT id, budget - progress.evaluations + 1 AS remaining,
           if(measure = 'precision', precision, f_best) AS best,
           ln(least(greatest(best, lower), upper) / lower) / ln(upper / lower) AS height,
           if(sign = 1, 1 - height, height) AS quality
    FROM progress JOIN numbered USING (run_id)
    WHERE remaining > 0 AND NOT isnan(best)
),
-- Each gain in quality lasts for all the remaining evaluations. Counting area in whole units
-- of 2^-60 makes the sum exact, and so the same in every call.
gains AS (
    SELECT id, remaining,
           ((quality - lag(quality, 1, 0) OVER (PARTITION BY id ORDER BY remaining DESC))
               * 2 ** 60)::BIGINT AS gain
    FROM qualities
    WHERE quality > 0
),
areas AS (
    SELECT id, sum(gain::HUGEINT * remaining) / 2 ** 60 AS area FROM gains GROUP BY id
)
SELECT study, algorithm, dimension, function_id, measure, budget,
       count(*) AS runs,
       avg(coalesce(area, 0) / budget ORDER BY area) AS aocc,
       stddev_samp(coalesce(area, 0) / budget ORDER BY area) AS std
FROM numbered LEFT JOIN areas USING (id)
GROUP BY ALL
ORDER BY study, algorithm, dimension, function_id, measure
