-- Which targets are runs measured against?
--
-- Parameter: targets, a list (default: the 51 values 10^(k/5) for k = 10 ... -40).
-- Targets are precisions, or raw values where the optimum is unknown. They are in falling order,
-- so a run's n-th easiest is targets[sign * n]: a negative index counts from the end.
-- `strides` are the step lengths of a binary search in them.
SELECT list_reverse_sort(list_distinct(coalesce(
           getvariable('targets')::DOUBLE[], [10 ** (k / 5) FOR k IN range(10, -41, -1)]
       ))) AS targets,
       [1 << bit FOR bit IN range(floor(log2(len(targets)))::BIGINT, -1, -1)] AS strides
