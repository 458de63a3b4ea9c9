-- Which problems do the runs cover? A row for each number `problem` of run_labels.
SELECT problem, suite, dimension, shared_function_id AS function_id,
       min(function_name) AS function_name
FROM run_labels
GROUP BY ALL
