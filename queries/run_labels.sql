-- Whose is each run, and on which problem?
--
-- An `entrant` is an algorithm of a study, called by the algorithm's name where that is unique in
-- the suite. A `problem` numbers a suite, a dimension and a function, whatever the study.
-- Outside the published suites a function's number is only its place in its study, so there a name
-- identifies it. `shared_function_id` is the same for one such function in every study.
WITH stored AS MATERIALIZED (FROM runs),
functions AS (
    SELECT study, algorithm, dimension, function_id, min(function_name) AS function_name,
           lower(coalesce(min(suite), 'unknown')) AS stated_suite,
           stated_suite IN ('custom', 'unknown') AS own,
           -- A function with neither a name nor a number of the user's is known only to its study.
           if(own, coalesce(min(function_name), if(function_id >= 1000000, study, NULL)), NULL)
               AS name
    FROM stored
    GROUP BY study, algorithm, dimension, function_id
),
identified AS (
    SELECT *, if(own, min(stated_suite) OVER (PARTITION BY own), stated_suite) AS suite,
           if(name IS NULL OR (
                  count(DISTINCT function_id) OVER (PARTITION BY lower(name)) = 1
                  AND count(DISTINCT coalesce(lower(name), ''))
                      OVER (PARTITION BY own, function_id) = 1
              ),
              function_id,
              1000000 + (md5_number_lower(lower(name)) % 9000000)::BIGINT) AS shared_function_id
    FROM functions
),
labels AS (
    SELECT study, algorithm, dimension, function_id, suite, shared_function_id,
           coalesce(function_name, name) AS function_name,
           dense_rank() OVER (ORDER BY suite, dimension, shared_function_id) AS problem,
           dense_rank() OVER (ORDER BY study, algorithm) AS entrant_id,
           if(count(DISTINCT study) OVER (PARTITION BY suite, algorithm) = 1,
              algorithm, algorithm || ' (' || study || ')') AS entrant
    FROM identified
)
SELECT run_id, labels.*, instance, run, maximize, f_opt, f_best, precision, evaluations,
       generations, budget, stop_reason, cpu_seconds, cut_off, restart,
       -- Only the runner states a rule for restarts, and only its stop reasons are not free text.
       (converged OR (restart IS NOT NULL AND stop_reason IN ('stagnation', 'target'))) IS TRUE
           AS converged
FROM stored
JOIN labels USING (study, algorithm, dimension, function_id)
LEFT JOIN (SELECT study, algorithm, restart FROM algorithms) USING (study, algorithm)
