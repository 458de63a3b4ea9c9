-- On which grounds has each entrant run, and how far can it be judged there? See run_results.
SELECT suite, dimension, problem, measure, ground, entrant_id,
       if(measure = 'f_best', min(instance), NULL) AS instance,
       count(*) AS runs, min(allowance) AS allowance, max(evaluations) AS longest
FROM run_results
GROUP BY suite, dimension, problem, measure, ground, entrant_id
