-- Who is in each tier of each contest, and why is anybody else of that suite and dimension not?
--
-- Parameter: budget (see tiers). `left_out` is NULL for those who are ranked there.
-- `restart` is an entrant's rule for restarts, which only the runner's studies state.
-- A suite and dimension whose runs were all cut off has rows without a contest.
WITH everybody AS (
    SELECT suite, dimension, entrant_id, count_if(cut_off)::BIGINT AS cut_off_runs,
           bool_and(cut_off) AS all_cut_off, min(restart) AS restart
    FROM run_labels
    GROUP BY ALL
),
budgets AS (SELECT contest_id, tier, min(budget) AS budget FROM tiers GROUP BY ALL),
needed AS (
    SELECT contest_id, ground, problem, untimed
    FROM (
        SELECT contest_id, unnest(grounds) AS ground
        FROM (SELECT DISTINCT contest_id, grounds FROM contestants)
    )
    JOIN (SELECT DISTINCT ground, problem, longest IS NULL AS untimed FROM entrant_grounds)
        USING (ground)
),
tried AS (
    SELECT problem, entrant_id, bool_or(longest IS NULL) AS untimed,
           max(first_logged) AS first_logged
    FROM entrant_starts
    GROUP BY ALL
),
on_its_problems AS (
    SELECT contest_id, entrant_id, count(DISTINCT problem) AS functions_run,
           bool_or(asked.untimed OR tried.untimed) AS untimed
    FROM (SELECT DISTINCT contest_id, problem, untimed FROM needed) AS asked
    JOIN tried USING (problem)
    GROUP BY ALL
),
on_its_grounds AS (
    SELECT contest_id, entrant_id, sum(runs)::BIGINT AS runs, min(allowance) AS allowance
    FROM needed JOIN entrant_grounds USING (ground)
    GROUP BY ALL
),
late AS (
    SELECT DISTINCT contest_id, tier, entrant_id, true AS is_late
    FROM (SELECT DISTINCT contest_id, tier, problem, budget FROM tiers) JOIN tried USING (problem)
    WHERE first_logged > budget
),
verdicts AS (
    SELECT *, CASE
        WHEN ranked THEN if(entrants = 1, 'has no rival', NULL)
        WHEN all_cut_off THEN 'all its runs were cut off'
        WHEN entrant_id NOT IN (SELECT entrant_id FROM tried) THEN 'logged no values'
        WHEN functions_run IS NULL
            THEN 'has no complete run on ' || if(functions = 1, 'this function', 'these functions')
        WHEN functions_run < functions
            THEN format('has complete runs on {} of the {} functions', functions_run, functions)
        WHEN contestant IS NULL THEN CASE
            WHEN untimed THEN 'cannot be given an equal budget, since evaluations were not logged'
            WHEN entrants = 1 AND runs > 0 THEN 'is ranked in another contest'
            ELSE 'ran other instances, whose raw values are not comparable without a known optimum'
        END
        WHEN is_late THEN 'had logged no value by this budget'
        WHEN tier IS NULL THEN 'has no rival with values within its budget'
        WHEN allowance IS NULL THEN 'is ranked at a smaller budget, by which it had finished'
        ELSE format('ran for only {:,} evaluations', allowance)
    END AS left_out
    FROM everybody
    LEFT JOIN contests USING (suite, dimension)
    LEFT JOIN budgets USING (contest_id)
    LEFT JOIN on_its_problems USING (contest_id, entrant_id)
    LEFT JOIN on_its_grounds USING (contest_id, entrant_id)
    LEFT JOIN (SELECT contest_id, entrant_id, true AS contestant FROM contestants)
        USING (contest_id, entrant_id)
    LEFT JOIN (SELECT DISTINCT contest_id, tier, entrant_id, true AS ranked FROM tiers)
        USING (contest_id, tier, entrant_id)
    LEFT JOIN late USING (contest_id, tier, entrant_id)
)
SELECT contest, tier, coalesce(main AND tier = 1, false) AS main, suite, dimension, budget,
       study, algorithm, entrant, coalesce(runs, 0) AS runs, cut_off_runs, restart, left_out
FROM verdicts
JOIN entrant_names USING (entrant_id)
ORDER BY suite, dimension, contest_id, tier, left_out IS NOT NULL, entrant_id
