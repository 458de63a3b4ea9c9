-- On which scale does each run meet the targets? run_results, with gaps in place of raw values.
--
-- Parameter: targets. Those that you give are raw values, so then there are no gaps.
-- `gauge` is 'precision', 'gap' or 'f_best'; `origin` and `unit` are for level_of.
SELECT run_results.*, origin, unit,
       if(origin IS NULL, measure, 'gap') AS gauge, if(origin IS NULL, sign, 1) AS gauge_sign
FROM run_results
LEFT JOIN (FROM instance_scales WHERE getvariable('targets') IS NULL) USING (ground)
