-- Which losses must each run get down to, from the easiest target to the hardest?
--
-- Parameter: targets, a list (default: the 51 values 10^(k/5) for k = 10 ... -40).
-- Targets are precisions, or raw values where the optimum is unknown.
SELECT *,
       list_reverse_sort([
           sign * target::DOUBLE
           FOR target IN list_distinct(
               coalesce(getvariable('targets'), [10 ** (k / 5) FOR k IN range(10, -41, -1)])
           )
       ]) AS thresholds
FROM run_results
