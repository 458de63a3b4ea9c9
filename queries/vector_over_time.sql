-- How does each component of a logged vector move over the generations, averaged over runs?
--
-- Parameters: series, a list column of iterations, such as 'v'; the others of series_over_time.
-- Without a series there are no rows. Components count from 0.
WITH logged_series AS NOT MATERIALIZED (
    SELECT * EXCLUDE (vector), unnest(range(len(vector))) AS component, unnest(vector) AS value
    FROM (
        SELECT study, algorithm, dimension, function_id, run_id, generation,
               COLUMNS(lambda name: name = coalesce(getvariable('series'), 'no_vector'))::DOUBLE[]
                   AS vector
        FROM (SELECT *, NULL AS no_vector FROM iterations)
    )
)
FROM series_curves(logged_series)
