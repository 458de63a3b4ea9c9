-- Which functions are the hardest, and on which does the choice of algorithm matter most?
--
-- Parameters: targets, budget (see run_scores). There is an answer for each tier of each contest.
-- The numbers are mean targets hit: over all algorithms, and for the worst and the best.
WITH means AS (
    SELECT contest, tier, main, suite, dimension, shared_function_id AS function_id,
           run_scores.budget, entrant, exact_sum(weight * targets_hit) AS hit
    FROM run_scores JOIN (SELECT run_id, shared_function_id FROM run_labels) USING (run_id)
    GROUP BY ALL
)
SELECT contest, tier, main, suite, dimension, function_id, budget,
       exact_sum(hit) / count(*) AS mean, min(hit) AS worst, max(hit) AS best,
       best - worst AS spread
FROM means
GROUP BY contest, tier, main, suite, dimension, function_id, budget
ORDER BY suite, dimension, main DESC, contest, tier, mean, function_id
