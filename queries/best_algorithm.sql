-- Which algorithm is the quickest on each function, at the hardest target that any reached?
--
-- Parameters: targets (see expected_running_time); budget (see tiers).
-- There is an answer for each tier of each contest with rivals, and runs count up to its budget.
WITH entries AS MATERIALIZED (
    SELECT *, row_number() OVER (ORDER BY contest_id, tier, problem, entrant_id) AS sample
    FROM tiers WHERE has_rival
),
sampled AS (
    SELECT sample, id, weight, entries.budget
    FROM tier_runs JOIN entries USING (contest_id, tier, problem, entrant_id)
)
SELECT study, dimension, function_id, target, algorithm, ert, successes, runs,
       contest, tier, main AND tier = 1 AS main, suite, entrant, measure, budget
FROM running_times(sampled)
JOIN entries USING (sample)
JOIN problems USING (problem)
JOIN contests USING (contest_id, suite, dimension)
JOIN entrant_names USING (entrant_id)
WHERE successes > 0
QUALIFY rank() OVER (
    PARTITION BY contest_id, tier, problem, measure ORDER BY difficulty DESC, ert
) = 1
ORDER BY sample, measure
