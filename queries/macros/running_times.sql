-- The expected running time of each `sample` of runs at each default or given target.
-- The table has the columns sample, id, weight, and budget, after which nothing counts (or NULL).
--
-- As in COCO, a failed run is charged its own evaluations. With no success the answer is infinite.
CREATE MACRO running_times(sampled_runs) AS TABLE
WITH spans AS (
    -- Runs that passed the same targets in one step are summed before the targets are listed.
    SELECT sample, measure, sign, reached_before, reached, weight,
           coalesce(hitting_time <= coalesce(budget, hitting_time), false) AS hit,
           count(*) AS run_count,
           sum(least(hitting_time, evaluations, budget))::DOUBLE AS spent
    FROM query_table(sampled_runs) JOIN target_steps USING (id)
    GROUP BY ALL
),
by_weight AS (
    SELECT sample, measure, sign, difficulty, weight, sum(run_count) AS run_count,
           sum(if(hit, run_count, 0)) AS hits, sum(spent) AS spent
    FROM (SELECT *, unnest(range(reached_before, reached)) + 1 AS difficulty FROM spans)
    CROSS JOIN target_grid
    WHERE difficulty % every = 1 % every
    GROUP BY ALL
),
-- Weights relative to the largest are exactly 1 where all instances have as many runs.
relative AS (
    SELECT * REPLACE (weight / max(weight) OVER (PARTITION BY sample) AS weight) FROM by_weight
)
SELECT sample, measure, difficulty, any_value(targets[sign * difficulty]) AS target,
       sum(run_count)::BIGINT AS runs, sum(hits)::BIGINT AS successes,
       if(successes > 0, exact_sum(weight * spent) / exact_sum(weight * hits), 'infinity') AS ert
FROM relative CROSS JOIN target_grid
GROUP BY sample, measure, difficulty
