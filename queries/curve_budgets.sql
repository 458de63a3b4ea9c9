-- What is each curve called, and at which budgets is it read?
--
-- Parameters: by (see curves); budgets, budgets_per_decade (see budget_grid).
SELECT * REPLACE (budgets_within(budgets, allowance) AS budgets)
FROM (SELECT DISTINCT * EXCLUDE (sample) FROM curves)
JOIN budget_grid USING (study, suite, dimension)
