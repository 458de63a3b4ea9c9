-- By what percentage does one algorithm improve on the mean value of another, at an equal budget?
--
-- Parameters: before, after, two entrants or algorithms (default: each and its +guide twin);
--             measure, 'precision' (default) or 'f_best', the raw values; budget (see compare).
-- An algorithm is paired with one of another study unless its own study has the partner.
-- Dividing by a negative raw value turns a gain into a negative percentage, so prefer precision.
-- The average_ columns hold the means over the functions, and the improvement of those means.
-- `effect` and the columns after it are those of compare, and the runs behind the means.
WITH present AS MATERIALIZED (
    SELECT DISTINCT problem, entrant_id, study, algorithm, entrant FROM run_results
),
candidates AS (
    SELECT problem, old.entrant_id AS other_id, new.entrant_id AS own_id
    FROM present AS old JOIN present AS new USING (problem)
    WHERE old.entrant_id <> new.entrant_id
      AND coalesce(getvariable('before'), old.entrant) IN (old.entrant, old.algorithm)
      AND coalesce(
          getvariable('after') IN (new.entrant, new.algorithm),
          'guide' IN string_split(new.algorithm, '+') AND string_split(old.algorithm, '+')
              = [part FOR part IN string_split(new.algorithm, '+') IF part <> 'guide']
      )
    QUALIFY old.study = new.study OR NOT (
        bool_or(old.study = new.study) OVER (PARTITION BY old.entrant_id)
        OR bool_or(old.study = new.study) OVER (PARTITION BY new.entrant_id, old.algorithm)
    )
),
pairs AS MATERIALIZED (
    SELECT *, row_number() OVER (ORDER BY other_id, own_id, problem) AS meeting FROM candidates
),
entries AS (SELECT meeting, id, own, budget FROM pair_runs(pairs) WHERE NOT silent),
valued AS (
    SELECT meeting, own, run_id, weight, coalesce(getvariable('measure') = 'f_best', false) AS raw,
           if(raw, 100 * direction, 100) AS scale,
           CASE WHEN NOT raw THEN found.loss
                WHEN found.loss = run_results.loss THEN f_best
                WHEN measure = 'f_best' THEN sign * found.loss
                ELSE f_best + direction * (found.loss - run_results.loss)
           END AS value
    FROM losses_at(entries) AS found JOIN run_results USING (id)
    WHERE if(raw, f_best IS NOT NULL, measure = 'precision')
    QUALIFY NOT raw OR count(DISTINCT own) OVER (PARTITION BY meeting, instance) = 2
),
means AS MATERIALIZED (
    -- Ordered, so that sums are the same in every call.
    SELECT meeting, own, min(scale) AS scale,
           list(value ORDER BY run_id) AS finals, list(weight ORDER BY run_id) AS weights,
           if(list_min(weights) = list_max(weights), list_avg(finals),
              weighted_mean(finals, weights) / list_sum(weights)) AS mean
    FROM valued
    GROUP BY meeting, own
),
sides AS (
    SELECT duel.*, old.scale, old.mean AS before, new.mean AS after,
           avg(old.mean ORDER BY function_id) OVER pair AS average_before,
           avg(new.mean ORDER BY function_id) OVER pair AS average_after,
           count(DISTINCT old.scale) OVER pair = 1 AS one_direction,
           old.finals AS before_finals, old.weights AS before_weights,
           new.finals AS after_finals, new.weights AS after_weights
    FROM duels(pairs) AS duel
    JOIN (FROM means WHERE NOT own) AS old USING (meeting)
    JOIN (FROM means WHERE own) AS new USING (meeting)
    WINDOW pair AS (PARTITION BY other_id, own_id, dimension)
)
SELECT other_study AS study, other_algorithm AS algorithm, dimension, function_id,
       sides.algorithm AS after_algorithm, before, after,
       if(before = after, 0, scale * (before - after) / before) AS improvement,
       average_before, average_after,
       CASE WHEN average_before = average_after THEN 0
            WHEN one_direction THEN scale * (average_before - average_after) / average_before
       END AS average_improvement,
       suite, other_entrant AS entrant, sides.study AS after_study,
       sides.entrant AS after_entrant, budget,
       effect, z, even, grounds, scale, before_finals, before_weights, after_finals, after_weights
FROM sides
ORDER BY meeting
