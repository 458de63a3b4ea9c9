-- At which budgets is each contest judged, and who reached them?
--
-- Parameter: budget, to judge everybody at this one instead.
-- A row is an entrant of a tier on a problem.
-- Entrants join in the order of their budgets, the largest first. A tier's budget on a problem is
-- the largest that all its entrants had. An entrant that would cut one by over a fifth starts
-- another tier, which those before it enter too. So a brief entrant shortens nobody's contest.
-- `tier` 1 has the largest budget that half of the entrants reached, and the others follow by
-- budget. Of very many, it is kept with the one that holds everybody and the eight weightiest.
-- An entrant that had logged nothing by a tier's budget is not in it.
WITH entries AS MATERIALIZED (
    SELECT contest_id, has_rival, entrant_id, problem, min(allowance) AS allowance,
           max(longest) AS longest, max(first_logged) AS first_logged
    FROM (SELECT contest_id, has_rival, entrant_id, unnest(grounds) AS ground FROM contestants)
    JOIN entrant_starts USING (entrant_id, ground)
    GROUP BY ALL
),
places AS MATERIALIZED (
    SELECT contest_id, entrant_id,
           row_number() OVER (PARTITION BY contest_id ORDER BY
               min(allowance) DESC NULLS FIRST, sum(coalesce(allowance, longest)) DESC, entrant_id
           ) AS place
    FROM entries
    GROUP BY contest_id, entrant_id
),
budgets AS MATERIALIZED (
    SELECT contest_id, problem, place,
           coalesce(getvariable('budget'), min(allowance) OVER so_far, max(longest) OVER so_far)
               AS budget
    FROM entries JOIN places USING (contest_id, entrant_id)
    WINDOW so_far AS (PARTITION BY contest_id, problem ORDER BY place)
    QUALIFY place > 1 OR NOT has_rival
),
bands AS (
    SELECT *, floor(log(1.25, greatest(first(budget) OVER joining / greatest(budget, 1), 1)))
               AS band
    FROM budgets
    WINDOW joining AS (PARTITION BY contest_id, problem ORDER BY place)
),
ends AS (
    SELECT contest_id, place, bool_or(next_band IS NULL) AS has_everybody,
           place * exact_sum(ln(2 + coalesce(budget, 0))) AS size,
           2 * place >= max(place) OVER (PARTITION BY contest_id) AS has_half
    FROM (
        SELECT *, lead(coalesce(band, 0)) OVER (PARTITION BY contest_id, problem ORDER BY place)
                   AS next_band
        FROM bands
    )
    GROUP BY contest_id, place
    HAVING has_everybody OR bool_or(next_band > band)
),
kept AS (
    SELECT *, place = min(place) FILTER (has_half) OVER contest AS headline
    FROM ends
    WINDOW contest AS (PARTITION BY contest_id)
    QUALIFY headline OR has_everybody OR row_number() OVER (contest ORDER BY size DESC, place) <= 8
),
members AS (
    SELECT contest_id, kept.place, headline, has_rival, entrant_id, problem, budget
    FROM kept
    JOIN budgets USING (contest_id, place)
    JOIN (SELECT * RENAME (place AS own_place) FROM entries
          JOIN places USING (contest_id, entrant_id))
        USING (contest_id, problem)
    WHERE own_place <= kept.place
    QUALIFY getvariable('budget') IS NOT NULL OR NOT has_rival OR bool_or(first_logged > budget)
        OVER (PARTITION BY contest_id, kept.place, entrant_id) IS NOT TRUE
)
SELECT contest_id,
       dense_rank() OVER (PARTITION BY contest_id ORDER BY headline DESC, place) AS tier,
       has_rival, entrant_id, problem, budget
FROM (
    FROM members
    QUALIFY NOT has_rival OR count(*) OVER (PARTITION BY contest_id, place, problem) > 1
)
