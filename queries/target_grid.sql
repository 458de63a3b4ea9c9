-- Which targets are runs measured against?
--
-- Parameters: targets, a list of precisions, or of raw values where the optimum is unknown;
--             default_targets, for use without them (the 51 values 10^(k/5) for k = 10 ... -40).
-- Default targets are precisions too, and gaps where the optimum is unknown (see instance_scales).
-- `targets` fall, so a run's n-th easiest is targets[sign * n]: a negative index counts from the
-- end.
-- Tables with a row for each target show `every` one that was given, or the powers of ten.
SELECT list_reverse_sort(list_distinct(coalesce(
           getvariable('targets')::DOUBLE[],
           getvariable('default_targets')::DOUBLE[],
           [10 ** (k / 5) FOR k IN range(10, -41, -1)]
       ))) AS targets,
       if(getvariable('targets') IS NULL AND getvariable('default_targets') IS NULL, 5, 1) AS every,
       {size: len(targets), rising: list_reverse(targets), negated: [-target FOR target IN targets],
        strides: strides_for(targets)} AS search
