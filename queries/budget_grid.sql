-- At which numbers of evaluations are a study's curves read? At the same for a suite and dimension.
--
-- Parameters: budgets, a list (default: evenly spaced on a log scale, up to the longest run, and
--             the ten most common budgets of the entrants);
--             budgets_per_decade, for that default (20).
WITH lengths AS (
    SELECT suite, dimension, greatest(max(longest), max(allowance), 1) AS longest,
           coalesce(getvariable('budgets_per_decade'), 20) AS per_decade
    FROM entrant_grounds
    GROUP BY suite, dimension
),
common AS (
    SELECT suite, dimension, max_by(allowance, (uses, allowance), 10) AS allowances
    FROM (
        SELECT suite, dimension, allowance, count(*) AS uses
        FROM entrant_grounds WHERE allowance > 0 GROUP BY ALL
    )
    GROUP BY suite, dimension
)
SELECT study, suite, dimension,
       list_sort(list_distinct(coalesce(
           getvariable('budgets')::BIGINT[],
           list_concat(
               [round(10 ** (k / per_decade))::BIGINT
                FOR k IN range(ceil(per_decade * log10(longest))::BIGINT)],
               allowances, [longest]
           )
       ))) AS budgets
FROM lengths
LEFT JOIN common USING (suite, dimension)
JOIN (SELECT DISTINCT study, suite, dimension FROM run_results) USING (suite, dimension)
