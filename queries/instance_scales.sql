-- Where no optimum is known, what stands in for it, and for the scale of a precision?
--
-- A loss's gap is (loss - origin) / unit. It is 0 at the best value that any run found on the
-- instance, and 100 at the level where runs start: the median of their first values, its distance
-- rounded up to a power of ten. Adding a constant to the objective changes no gap.
WITH raw AS (FROM run_results WHERE measure = 'f_best'),
first_values AS (
    SELECT id, max(best) AS start FROM progress_of(raw) WHERE isfinite(best) GROUP BY id
),
ranges AS (
    SELECT ground, coalesce(min(loss) FILTER (isfinite(loss)), 0) AS origin,
           list(DISTINCT coalesce(start, loss)) AS firsts
    FROM raw LEFT JOIN first_values USING (id)
    GROUP BY ground
)
SELECT ground, origin,
       10 ** ceil(log10(coalesce(
           list_median([x - origin FOR x IN firsts IF x > origin AND isfinite(x)]), 1
       )) - 2 - 1e-6) AS unit
FROM ranges
