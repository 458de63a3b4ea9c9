-- At which numbers of evaluations are a study's curves read?
--
-- Parameters: budgets, a list (default: evenly spaced on a log scale, up to the longest run);
--             budgets_per_decade, for that default (20).
-- `strides` are the step lengths of a binary search in `budgets`.
WITH lengths AS (
    SELECT study, dimension, greatest(max(evaluations), 1) AS longest,
           coalesce(getvariable('budgets_per_decade'), 20) AS per_decade
    FROM runs
    GROUP BY study, dimension
)
SELECT study, dimension,
       list_sort(list_distinct(coalesce(
           getvariable('budgets')::BIGINT[],
           [round(10 ** (k / per_decade))::BIGINT
            FOR k IN range(ceil(per_decade * log10(longest))::BIGINT)] || [longest]
       ))) AS budgets,
       [1 << bit FOR bit IN range(floor(log2(len(budgets)))::BIGINT, -1, -1)] AS strides
FROM lengths
