-- Who meets whom, and on which grounds? A row for each contest and entrant in it.
--
-- Two entrants meet on all the grounds of a suite and dimension that both have run, and everybody
-- else who has run those joins them. So an incomplete entrant adds a contest and shrinks none.
-- Of very many such contests, the ten largest are kept, and each entrant's largest.
-- An entrant's remaining functions make a contest without a rival, so that nobody vanishes.
-- `contest_id` counts from the largest contest of a suite and dimension, which is the `main` one.
WITH coverage AS MATERIALIZED (
    SELECT suite, dimension, entrant_id, list_sort(list(ground)) AS grounds,
           ln(2 + coalesce(median(coalesce(allowance, longest)), 0)) AS effort
    FROM entrant_grounds
    GROUP BY suite, dimension, entrant_id
),
kinds AS MATERIALIZED (
    SELECT suite, dimension, grounds, count(*) AS alike FROM coverage GROUP BY ALL
),
commons AS (
    SELECT DISTINCT suite, dimension,
           list_sort(list_intersect(one.grounds, other.grounds)) AS grounds
    FROM kinds AS one JOIN kinds AS other USING (suite, dimension)
    WHERE (one.grounds < other.grounds OR (one.grounds = other.grounds AND one.alike > 1))
      AND list_has_any(one.grounds, other.grounds)
),
joined AS (
    SELECT suite, dimension, commons.grounds, entrant_id,
           len(commons.grounds) * sum(effort::DECIMAL) OVER (PARTITION BY commons.grounds) AS size
    FROM commons JOIN coverage USING (suite, dimension)
    WHERE list_has_all(coverage.grounds, commons.grounds)
),
placed AS (
    SELECT *, dense_rank() OVER (PARTITION BY suite, dimension ORDER BY size DESC, grounds) AS place
    FROM joined
),
rivalled AS MATERIALIZED (
    SELECT suite, dimension, place, grounds, entrant_id
    FROM placed
    WHERE place <= 10
       OR (suite, dimension, place) IN (
           SELECT (suite, dimension, min(place)) FROM placed GROUP BY suite, dimension, entrant_id
       )
),
alone AS (
    SELECT suite, dimension, list_sort(list(ground)) AS grounds, entrant_id
    FROM entrant_grounds
    ANTI JOIN (
        FROM (SELECT entrant_id, unnest(grounds) AS ground FROM rivalled)
        JOIN entrant_grounds USING (entrant_id, ground)
    ) USING (entrant_id, problem, measure)
    GROUP BY suite, dimension, entrant_id
)
SELECT dense_rank() OVER (ORDER BY suite, dimension, place, lone_size DESC, lone_id) AS contest_id,
       dense_rank() OVER (PARTITION BY suite, dimension ORDER BY place, lone_size DESC, lone_id) = 1
           AS main,
       suite, dimension, entrant_id, grounds, place IS NOT NULL AS has_rival
FROM (
    FROM rivalled
    UNION ALL BY NAME
    SELECT *, len(grounds) AS lone_size, entrant_id AS lone_id FROM alone
)
