-- How does a logged series move over the generations, averaged over runs?
--
-- Parameters: series, a column of iterations ('sigma');
--             window, the generations in a trailing moving average (1: none);
--             points, about how many generations of each curve to read (default: all).
WITH logged_series AS NOT MATERIALIZED (
    SELECT study, algorithm, dimension, function_id, run_id, generation, 0 AS component,
           COLUMNS(lambda name: name = coalesce(getvariable('series'), 'sigma'))::DOUBLE AS value
    FROM iterations
)
SELECT * EXCLUDE (component) FROM series_curves(logged_series)
