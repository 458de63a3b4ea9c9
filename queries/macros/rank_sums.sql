-- The rank-sum statistics of each meeting in a table of pair_runs with a column solved_at.
--
-- `effect` is Vargha and Delaney's A: the chance that an own run beats one of the other entrant,
-- a tie counting half. `z` is its distance from a draw in standard deviations, corrected for ties
-- and continuity. Runs are compared within a ground, and instances weigh the same.
-- An exact test needs the rest: whether all pairs of runs weigh the same (`even`), and for each
-- ground its numbers of runs and the sizes of its groups of tied runs, from the best to the worst.
CREATE MACRO rank_sums(paired_runs) AS TABLE
WITH placed AS (
    SELECT *, if(own, 0, whole_units(weight)) AS rival_units,
           (sum(rival_units) OVER worst_first - sum(rival_units) OVER tie / 2)
               / whole_units(1) AS beaten,
           count(*) OVER tie AS tied,
           rank() OVER worst_first = row_number() OVER worst_first AS opens
    FROM standings(paired_runs)
    WHERE NOT silent
    WINDOW worst_first AS (PARTITION BY meeting, ground ORDER BY standing DESC),
           tie AS (worst_first RANGE CURRENT ROW)
),
grounds AS (
    SELECT meeting, ground, any_value(budget) AS budget, count_if(cut_short) AS cut_short,
           count_if(own) AS m, count(*) - m AS n,
           exact_sum(if(own, weight, 0)) AS own_instances,
           exact_sum(if(own, 0, weight)) AS other_instances,
           (own_instances + other_instances) / 2 AS instances,
           exact_sum(if(own, weight * beaten, 0)) / (own_instances * other_instances) AS effect,
           effective_runs(if(own, weight, 0)) AS own_size,
           effective_runs(if(own, 0, weight)) AS other_size,
           (own_size + other_size + 1) / (12 * own_size * other_size)
               * (1 - sum(tied * tied - 1) / ((m + n) ** 3 - (m + n))) AS variance,
           abs(own_size - m) + abs(other_size - n) < 1e-9 AS even,
           [tie.tied FOR tie IN list_sort(list({standing: standing, tied: tied}) FILTER (opens))]
               AS ties
    FROM placed
    GROUP BY meeting, ground
),
meetings AS (
    SELECT meeting, any_value(budget) AS budget, sum(cut_short)::BIGINT AS cut_short,
           sum(m)::BIGINT AS runs, sum(n)::BIGINT AS other_runs,
           exact_sum(instances) AS total,
           round(exact_sum(instances * effect) / total, 13) AS effect,
           sqrt(exact_sum(instances ** 2 * variance)) / total AS spread,
           min(instances / (own_size * other_size)) / total / 2 AS continuity,
           bool_and(even) AND max(instances / (m * n)) - min(instances / (m * n)) < 1e-12 AS even,
           list_sort(list({m: m::BIGINT, n: n::BIGINT, ties: ties})) AS grounds
    FROM grounds
    GROUP BY meeting
)
SELECT meeting, budget, cut_short, runs, other_runs, effect,
       if(abs(effect - 0.5) <= continuity, 0, effect - 0.5 - sign(effect - 0.5) * continuity)
           / greatest(spread, 1e-300) AS z,
       even, grounds
FROM meetings
