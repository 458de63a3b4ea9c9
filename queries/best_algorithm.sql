-- Which algorithm is the quickest on each function, at the hardest target that any reached?
--
-- Parameter: targets (see expected_running_time).
WITH reached AS (
    SELECT *, sign * target AS loss
    FROM expected_running_time
    JOIN (SELECT DISTINCT study, dimension, function_id, measure, sign FROM run_results)
        USING (study, dimension, function_id, measure)
    WHERE successes > 0
)
SELECT study, dimension, function_id, target, algorithm, ert, successes, runs
FROM reached
QUALIFY rank() OVER (PARTITION BY study, dimension, function_id, measure ORDER BY loss, ert) = 1
ORDER BY study, dimension, function_id, algorithm
