-- Which coordinates do the reducers keep? The percentage of refits that kept each, counted from 0.
--
-- A projection such as pca keeps directions and no coordinates, so it has no rows.
WITH selections AS (
    SELECT study, algorithm, dimension, function_id, kept, unnest(range(dimension)) AS coordinate
    FROM refits SEMI JOIN (FROM runs WHERE cut_off IS NOT TRUE) USING (run_id)
    WHERE kept IS NOT NULL
)
SELECT study, algorithm, dimension, function_id, coordinate,
       100 * count_if(coordinate IN kept) / count(*) AS percent
FROM selections
GROUP BY ALL
ORDER BY study, algorithm, dimension, function_id, coordinate
