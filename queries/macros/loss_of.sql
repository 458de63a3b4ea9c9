-- A logged value as a loss, which is lower the better. The last three arguments are the run's
-- columns in run_results.
CREATE MACRO loss_of(logged_best, logged_precision, run_measure, run_direction, run_optimum) AS
CASE WHEN run_measure = 'f_best' THEN run_direction * logged_best
     WHEN run_optimum IS NULL THEN logged_precision
     ELSE run_direction * (logged_best - run_optimum)
END
