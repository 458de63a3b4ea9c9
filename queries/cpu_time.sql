-- What does a generation cost, and a whole run, in CPU seconds and as a percentage of a baseline?
--
-- Parameter: baseline, an algorithm of the same study ('standard'); without it, no percentages.
-- Other studies may have run on other machines, so they give no baseline.
-- `std` is the spread of the runs' own seconds per generation.
WITH costs AS (
    SELECT study, algorithm, dimension, shared_function_id AS function_id, suite, entrant,
           count(*) AS runs,
           exact_sum(weight * cpu_seconds) / exact_sum(weight * generations)
               AS seconds_per_generation,
           stddev_samp(cpu_seconds / generations ORDER BY run_id) AS std,
           exact_sum(weight * generations) / exact_sum(weight) AS generations,
           exact_sum(weight * cpu_seconds) / exact_sum(weight) AS seconds_per_run
    FROM run_weights
    WHERE cpu_seconds IS NOT NULL AND generations > 0
    GROUP BY study, algorithm, dimension, shared_function_id, suite, entrant
),
baseline AS (
    SELECT * FROM costs WHERE algorithm = coalesce(getvariable('baseline'), 'standard')
)
SELECT study, costs.algorithm, dimension, function_id, costs.runs,
       costs.seconds_per_generation, costs.std,
       100 * (costs.seconds_per_generation / baseline.seconds_per_generation) AS percent,
       costs.generations, costs.seconds_per_run,
       100 * (costs.seconds_per_run / baseline.seconds_per_run) AS percent_per_run,
       costs.suite, costs.entrant
FROM costs LEFT JOIN baseline USING (study, dimension, function_id)
ORDER BY study, costs.algorithm, dimension, function_id
