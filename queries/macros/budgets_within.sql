-- The default budgets up to an allowance, which ends them. Budgets that the user gave all stay.
CREATE MACRO budgets_within(budgets, allowance) AS
if(allowance IS NULL OR getvariable('budgets') IS NOT NULL,
   budgets,
   list_append([budget FOR budget IN budgets IF budget < allowance], allowance))
