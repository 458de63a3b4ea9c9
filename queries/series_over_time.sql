-- How does a logged series move over the generations, averaged over runs?
--
-- Parameters: series, a column of iterations ('sigma');
--             window, the generations in a trailing moving average (1: none).
-- Values are taken as logged. Where a run has stopped or skipped a generation, its last value
-- stands in. The geometric columns need positive values; a precision counts as at least 1e-8.
WITH logged AS NOT MATERIALIZED (
    SELECT * FROM (
        SELECT study, algorithm, dimension, function_id, run_id, generation,
               COLUMNS(lambda name: name = coalesce(getvariable('series'), 'sigma'))::DOUBLE
                   AS value
        FROM iterations
    )
    WHERE value IS NOT NULL
),
-- Only where runs lack generations is there anything to fill in.
ragged AS MATERIALIZED (
    SELECT study, algorithm, dimension, function_id
    FROM (
        SELECT study, algorithm, dimension, function_id,
               count(*) AS logged_rows, max(generation) AS last_generation
        FROM logged GROUP BY ALL
    )
    JOIN (
        SELECT study, algorithm, dimension, function_id, count(*) AS run_count
        FROM runs GROUP BY ALL
    ) USING (study, algorithm, dimension, function_id)
    WHERE logged_rows <> run_count * last_generation
),
-- The generations that any of those runs logged, numbered without gaps.
points AS MATERIALIZED (
    SELECT *, row_number() OVER (ORDER BY study, algorithm, dimension, function_id, generation)
                  AS point
    FROM (
        SELECT DISTINCT study, algorithm, dimension, function_id, generation
        FROM logged JOIN ragged USING (study, algorithm, dimension, function_id)
    )
),
stand_ins AS (
    SELECT value, unnest(range(point + 1, next_point)) AS point
    FROM (
        SELECT value, point, lead(point, 1, last_point + 1)
                                 OVER (PARTITION BY run_id ORDER BY point) AS next_point
        FROM logged
        JOIN (
            SELECT *, max(point) OVER (PARTITION BY study, algorithm, dimension, function_id)
                          AS last_point
            FROM points
        ) USING (study, algorithm, dimension, function_id, generation)
    )
    WHERE next_point > point + 1
),
samples AS (
    SELECT study, algorithm, dimension, function_id, generation,
           list_sort(list(value)) AS sample  -- Sorted, so that sums are the same in every call.
    FROM (
        SELECT study, algorithm, dimension, function_id, generation, value FROM logged
        UNION ALL
        SELECT study, algorithm, dimension, function_id, generation, value
        FROM stand_ins JOIN points USING (point)
    )
    GROUP BY ALL
),
moments AS (
    SELECT * EXCLUDE (sample, logarithms),
           len(sample) AS runs, list_avg(sample) AS mean, list_stddev_samp(sample) AS std,
           list_avg(logarithms) AS log_mean, list_stddev_samp(logarithms) AS log_std
    FROM (
        SELECT *,
               CASE WHEN getvariable('series') = 'precision'
                        THEN [ln(greatest(x, 1e-8)) FOR x IN sample]
                    WHEN sample[1] > 0 THEN [ln(x) FOR x IN sample]
               END AS logarithms
        FROM samples
    )
)
SELECT study, algorithm, dimension, function_id,
       coalesce(getvariable('series'), 'sigma') AS series, generation, runs,
       avg(mean) OVER recent AS mean,
       avg(std) OVER recent AS std,
       if(log_mean IS NULL, NULL, exp(avg(log_mean) OVER recent)) AS geometric_mean,
       if(log_std IS NULL, NULL, exp(avg(log_std) OVER recent)) AS geometric_std
FROM moments
WINDOW recent AS (
    PARTITION BY study, algorithm, dimension, function_id ORDER BY generation
    RANGE coalesce(getvariable('window'), 1) - 1 PRECEDING
)
ORDER BY study, algorithm, dimension, function_id, generation
