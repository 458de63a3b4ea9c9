-- What are the statistics of each sample's best values after each budget?
--
-- Parameters: budgets, budgets_per_decade (see budget_grid).
-- The default budgets end where the first of the sample's runs was cut off.
WITH schedules AS MATERIALIZED (
    SELECT sample, budgets_within(budgets, allowance) AS budgets
    FROM samples JOIN budget_grid USING (study, dimension)
    WHERE longest IS NOT NULL
),
-- A run has several samples only where raw values are compared on several sets of instances.
wanted AS (
    SELECT id, list_sort(list_distinct(flatten(list(budgets)))) AS budgets
    FROM sample_runs JOIN schedules USING (sample)
    GROUP BY id
),
observed AS (
    SELECT sample, budget, floored, uneven_weight AS weight, sign * loss AS value
    FROM losses_along(wanted) JOIN sample_runs USING (id)
)
SELECT samples.*, found.* EXCLUDE (sample), coalesce(allowance < budget, false) AS cut_short
FROM summaries(observed) AS found JOIN schedules USING (sample) JOIN samples USING (sample)
WHERE budget IN budgets
