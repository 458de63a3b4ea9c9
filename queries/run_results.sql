-- What did each run achieve, on a scale that suits its problem?
--
-- `value` is the precision where the optimum is known, and otherwise the raw f_best; `measure`
-- says which. `loss` = sign * value is lower the better, also for a maximised raw value.
-- A run that saw nothing but NaN has an infinite loss. Runs that logged no values are left out.
WITH measured AS (
    SELECT *,
           if(coalesce(f_opt, precision) IS NULL, 'f_best', 'precision') AS measure,
           if(measure = 'f_best' AND maximize, -1, 1) AS sign,
           sign * if(measure = 'precision', precision, f_best) AS logged_loss
    FROM runs
    WHERE coalesce(precision, f_best) IS NOT NULL
)
SELECT run_id, study, algorithm, dimension, function_id, instance, run,
       suite, function_name, evaluations, stop_reason, measure, sign,
       least(logged_loss, 'infinity') AS loss,  -- least() skips NULL and takes NaN as greatest
       sign * loss AS value
FROM measured
