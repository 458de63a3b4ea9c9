-- Each improvement of the runs in a table, as its evaluation `spent` and the loss `best` so far.
-- The table has the columns id, run_id, measure, direction and optimum of run_results.
CREATE MACRO progress_of(chosen) AS TABLE
SELECT chosen_runs.*, progress.evaluations AS spent,
       loss_of(progress.f_best, progress.precision, measure, direction, optimum) AS best
FROM query_table(chosen) AS chosen_runs JOIN progress USING (run_id)
WHERE NOT isnan(best)
