-- What is the area over each run's convergence curve, at the budget of each tier that it is in?
--
-- Parameters: budget (see tiers); lower, upper: the ends of the log scale (1e-8, 1e2).
-- Raw values are taken as gaps (see instance_scales), unless you give an end of the scale.
-- A run's quality is 0 at `upper` and 1 at `lower`, or the reverse for a maximised raw value.
-- The area is its mean over evaluations 1 ... budget.
WITH wanted AS MATERIALIZED (SELECT DISTINCT id, budget FROM tier_runs WHERE budget > 0),
scaled AS (
    SELECT *, if(origin IS NULL, sign, 1) AS gauge_sign
    FROM run_results
    JOIN (SELECT id, max(budget) AS latest FROM wanted GROUP BY id) USING (id)
    LEFT JOIN (
        FROM instance_scales WHERE coalesce(getvariable('lower'), getvariable('upper')) IS NULL
    ) USING (ground)
),
qualities AS (
    SELECT id, spent,
           coalesce(getvariable('lower'), 1e-8) AS lower,
           coalesce(getvariable('upper'), 1e2) AS upper,
           ln(least(greatest(gauge_sign * level_of(best, origin, unit), lower), upper) / lower)
               / ln(upper / lower) AS height,
           if(gauge_sign = 1, 1 - height, height) AS quality
    FROM progress_of(scaled)
    WHERE spent <= latest
),
-- Each gain in quality lasts for all the remaining evaluations. Counting area in whole units
-- of 2^-60 makes the sum exact, and so the same in every call.
gains AS (
    SELECT id, spent,
           ((quality - lag(quality, 1, 0) OVER (PARTITION BY id ORDER BY spent, quality))
               * 2 ** 60)::BIGINT AS gain
    FROM qualities
    WHERE quality > 0
),
areas AS (
    SELECT id, budget, sum(gain::HUGEINT * (budget - spent + 1)) / 2 ** 60 AS area
    FROM gains JOIN wanted USING (id)
    WHERE spent <= budget
    GROUP BY ALL
)
SELECT id, budget, coalesce(area, 0) / budget AS aocc
FROM wanted LEFT JOIN areas USING (id, budget)
