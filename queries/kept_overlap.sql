-- Does a reducer change its mind? How many of the coordinates kept were also kept the time before.
--
-- `percent_again` is 100 for a reducer trapped in its subspace. `percent_by_chance` is what it
-- would be if each refit chose its coordinates at random.
WITH successive AS (
    SELECT study, algorithm, dimension, kept,
           lag(kept) OVER (PARTITION BY run_id ORDER BY generation) AS previous
    FROM refits SEMI JOIN (FROM runs WHERE cut_off IS NOT TRUE) USING (run_id)
    WHERE kept IS NOT NULL
)
SELECT study, algorithm, dimension,
       count(*) AS refits,
       avg(len(kept)) AS mean_kept,
       100 * sum(len(list_intersect(kept, previous))) / sum(len(kept)) AS percent_again,
       100 * sum(len(kept) * len(previous)) / sum(len(kept) * dimension) AS percent_by_chance
FROM successive
WHERE previous IS NOT NULL
GROUP BY ALL
ORDER BY study, algorithm, dimension
