-- Where does COCO's cross stand on each curve? At the median length of its unsuccessful runs.
--
-- Parameters: by (see curves); targets (see target_grid). A run that missed any is unsuccessful.
WITH lengths AS (
    SELECT curve, false AS floored, evaluations::DOUBLE AS value,
           if(min(curve_runs.weight) OVER (PARTITION BY curve) = 1, NULL, curve_runs.weight)
               AS weight
    FROM curve_runs JOIN run_scales USING (id) CROSS JOIN target_grid
    WHERE level_of(loss, origin, unit) > gauge_sign * targets[-gauge_sign]
)
SELECT curve, median AS "cross" FROM summaries(lengths)
