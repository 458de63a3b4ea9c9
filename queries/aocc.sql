-- How good is an algorithm over a whole budget? The area over the convergence curve, from 0 to 1.
--
-- Parameters: budget, lower, upper (see run_areas). There is a row for each tier of each contest.
WITH observed AS (
    SELECT contest_id, tier, entrant_id, problem, measure, budget, false AS floored, aocc AS value,
           bool_or(cut_short) OVER cell AS cut_short,
           if(min(weight) OVER cell = max(weight) OVER cell, NULL, weight) AS weight
    FROM tier_runs JOIN run_areas USING (id, budget)
    WINDOW cell AS (PARTITION BY contest_id, tier, entrant_id, problem, measure)
)
SELECT study, algorithm, dimension, function_id,
       if(measure = 'f_best' AND coalesce(getvariable('lower'), getvariable('upper')) IS NULL,
          'gap', measure) AS measure,
       budget, runs, mean AS aocc, std,
       contest, tier, main AND tier = 1 AS main, suite, entrant, cut_short
FROM summaries(observed)
JOIN problems USING (problem)
JOIN contests USING (contest_id, suite, dimension)
JOIN entrant_names USING (entrant_id)
ORDER BY contest_id, tier, entrant_id, function_id, measure
