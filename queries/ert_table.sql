-- How does each entrant's expected running time compare with a reference's, and how clearly?
--
-- Parameters: portfolio, a list of entrants, the quickest of which is the reference on each
--             function and target (default: all); targets (see expected_running_time).
-- An entrant without a rival has no reference. The test is that of compare, with the row's target.
-- `choices` is the number of entrants that the reference was picked from.
-- `spent`, `hit` and `weights` list the runs, from which restarts are simulated.
WITH whole AS MATERIALIZED (SELECT sample, id, weight, NULL::BIGINT AS budget FROM sample_runs),
times AS (
    SELECT samples.* EXCLUDE (grounds) REPLACE (found.measure AS measure),
           found.* EXCLUDE (sample, measure),
           dense_rank() OVER (ORDER BY problem, grounds, difficulty) AS field,
           coalesce(entrant IN getvariable('portfolio')::VARCHAR[], true) AS eligible
    FROM running_times(whole) AS found JOIN samples USING (sample)
),
quickest AS (
    SELECT field, count_if(eligible)::BIGINT AS choices,
           arg_min({other_id: entrant_id, reference: entrant, reference_ert: ert},
                   (ert, entrant_id))
               FILTER (eligible) AS best
    FROM times
    GROUP BY field
    HAVING count(*) > 1 AND (choices = 1 OR isfinite(min(ert) FILTER (eligible)))
),
lines AS MATERIALIZED (
    SELECT times.*, choices, best.*, row_number() OVER (ORDER BY field, sample) AS meeting
    FROM times LEFT JOIN quickest USING (field)
),
hits AS MATERIALIZED (
    SELECT id, 1 + unnest(range(reached_before, reached)) AS difficulty, hitting_time, evaluations
    FROM target_steps
),
pairs AS (
    SELECT meeting, problem, entrant_id AS own_id, other_id FROM lines WHERE entrant_id <> other_id
),
paired AS MATERIALIZED (
    FROM pair_runs(pairs) JOIN (SELECT meeting, difficulty FROM lines) USING (meeting)
),
entries AS MATERIALIZED (
    SELECT paired.* EXCLUDE (difficulty), hitting_time AS solved_at
    FROM paired JOIN hits USING (id, difficulty)
),
listed AS (
    SELECT sample, difficulty, list(coalesce(hitting_time, evaluations)) AS spent,
           list(hitting_time IS NOT NULL) AS hit, list(weight) AS weights
    FROM hits JOIN whole USING (id)
    GROUP BY ALL
)
SELECT suite, dimension, function_id, measure, instances, target, study, algorithm, entrant,
       ert, reference, reference_ert,
       if(isfinite(reference_ert), ert / reference_ert, NULL) AS ratio,
       successes, lines.runs, budget, effect, z, even, grounds, field, choices, spent, hit, weights
FROM lines LEFT JOIN rank_sums(entries) USING (meeting) JOIN listed USING (sample, difficulty)
ORDER BY meeting
