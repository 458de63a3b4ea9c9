-- What is each entrant's rank on each function, in each tier of each contest? 1 is the best.
--
-- Parameters: budget, target (see run_standings).
-- Entrants are ordered by their `score`: the chance that one of their runs beats a run of a rival
-- drawn at random, a tie counting half.
WITH masses AS MATERIALIZED (
    -- Each entrant has a weight of 1 on a ground.
    SELECT meeting, ground, entrant_id, standing, weight,
           whole_units(weight / round(sum(weight) OVER (PARTITION BY meeting, ground, entrant_id)))
               AS units,
           contest_id, tier, problem, budget, cut_short
    FROM run_standings
),
beaten AS (
    SELECT meeting, ground, standing,
           (sum(sum(units)) OVER (PARTITION BY meeting, ground ORDER BY standing DESC)
               - sum(units) / 2) / whole_units(1) AS entrants_beaten
    FROM masses
    GROUP BY meeting, ground, standing
),
by_ground AS (
    SELECT contest_id, tier, problem, budget, meeting, ground, entrant_id,
           bool_or(cut_short) AS cut_short,
           (exact_sum(units / whole_units(1) * entrants_beaten) - 0.5)
               / (count(*) OVER shared - 1) AS score,
           avg(round(sum(weight))) OVER shared AS instances
    FROM masses JOIN beaten USING (meeting, ground, standing)
    GROUP BY contest_id, tier, problem, budget, meeting, ground, entrant_id
    WINDOW shared AS (PARTITION BY meeting, ground)
),
scores AS (
    SELECT contest_id, tier, problem, budget, meeting, entrant_id, bool_or(cut_short) AS cut_short,
           abs(round(exact_sum(instances * score) / exact_sum(instances), 10)) AS score
    FROM by_ground
    GROUP BY ALL
)
SELECT contest, tier, main AND tier = 1 AS main, suite, dimension, function_id, budget,
       study, algorithm, entrant, score,
       rank() OVER (PARTITION BY meeting ORDER BY score DESC)
           + (count(*) OVER (PARTITION BY meeting, score) - 1) / 2 AS rank,
       cut_short, contest_id, entrant_id, problem
FROM scores
JOIN problems USING (problem)
JOIN contests USING (contest_id, suite, dimension)
JOIN entrant_names USING (entrant_id)
ORDER BY contest_id, tier, function_id, rank, entrant_id
