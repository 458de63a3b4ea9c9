-- Which runs are judged in each tier of each contest, and at what budget?
--
-- Parameter: budget (see tiers). Only with it can a run be `cut_short`: cut off before the budget.
SELECT tier, budget, coalesce(allowance < budget, false) AS cut_short, contest_runs.*
FROM tiers JOIN contest_runs USING (contest_id, entrant_id, problem)
