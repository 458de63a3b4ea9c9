-- The mean and spread over runs of a table's `value` at each generation. The table has a run's
-- identity, its generation and a `component`. series_over_time lists the parameters.
--
-- Where a run has stopped or skipped a generation, its last value stands in.
CREATE MACRO series_curves(series_rows) AS TABLE
WITH logged AS NOT MATERIALIZED (
    FROM query_table(series_rows)
    ANTI JOIN (SELECT run_id FROM run_labels WHERE cut_off) USING (run_id)
    WHERE value IS NOT NULL
),
cells AS MATERIALIZED (
    SELECT row_number() OVER (ORDER BY study, algorithm, dimension, function_id) AS cell,
           study, algorithm, dimension, function_id, shared_function_id, suite, entrant,
           count(*) AS run_count, min(weight) < max(weight) AS uneven
    FROM run_weights
    GROUP BY study, algorithm, dimension, function_id, shared_function_id, suite, entrant
),
-- Only where runs lack generations is there anything to fill in.
lines AS MATERIALIZED (
    SELECT study, algorithm, dimension, function_id, component, cell, last_generation,
           uneven OR logged_rows <> run_count * last_generation AS ragged,
           ceil(last_generation / coalesce(getvariable('points'), last_generation))::BIGINT
               AS stride
    FROM (
        SELECT study, algorithm, dimension, function_id, component,
               count(*) AS logged_rows, greatest(max(generation), 1) AS last_generation
        FROM logged GROUP BY ALL
    )
    JOIN cells USING (study, algorithm, dimension, function_id)
),
ragged_rows AS MATERIALIZED (
    SELECT cell, component, generation, run_id, value, if(uneven, weight, NULL) AS weight
    FROM logged
    JOIN (FROM lines WHERE ragged) USING (study, algorithm, dimension, function_id, component)
    JOIN (SELECT run_id, weight FROM run_weights) USING (run_id)
    JOIN cells USING (cell)
),
-- The generations that any of those runs logged, numbered without gaps.
moments AS MATERIALIZED (
    SELECT *, row_number() OVER (line ORDER BY generation) AS point,
           count(*) OVER line AS last_point,
           ceil(last_point / coalesce(getvariable('points'), last_point))::BIGINT AS stride
    FROM (SELECT DISTINCT cell, component, generation FROM ragged_rows)
    WINDOW line AS (PARTITION BY cell, component)
),
filled AS (
    SELECT cell, component, value, weight, unnest(range(point, next_point)) AS point
    FROM (
        SELECT *, lead(point, 1, last_point + 1)
                      OVER (PARTITION BY run_id, component ORDER BY point) AS next_point
        FROM ragged_rows JOIN moments USING (cell, component, generation)
    )
),
observed AS (
    SELECT *, coalesce(getvariable('series') = 'precision', false) AS floored
    FROM (
        SELECT cell, component, generation, value, NULL::DOUBLE AS weight
        FROM logged
        JOIN (FROM lines WHERE NOT ragged)
            USING (study, algorithm, dimension, function_id, component)
        WHERE (generation - 1) % stride = 0 OR generation = last_generation
        UNION ALL
        SELECT cell, component, generation, value, weight
        FROM filled JOIN moments USING (cell, component, point)
        WHERE (point - 1) % stride = 0 OR point = last_point
    )
)
SELECT study, algorithm, dimension, shared_function_id AS function_id,
       coalesce(getvariable('series'), 'sigma') AS series, generation, runs,
       avg(mean) OVER recent AS mean,
       avg(std) OVER recent AS std,
       if(log_mean IS NULL, NULL, exp(avg(log_mean) OVER recent)) AS geometric_mean,
       if(log_std IS NULL, NULL, exp(avg(log_std) OVER recent)) AS geometric_std,
       suite, entrant, effective_runs, component
FROM summaries(observed) JOIN cells USING (cell)
WINDOW recent AS (
    PARTITION BY cell, component ORDER BY generation
    RANGE coalesce(getvariable('window'), 1) - 1 PRECEDING
)
ORDER BY cell, component, generation
