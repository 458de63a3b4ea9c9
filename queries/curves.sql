-- Which distributions of running times are there, and whose runs on which grounds make up each?
--
-- Parameter: by, 'suite' (default) for all functions of a contest, 'group' for each of BBOB's five
--            groups of functions in it, or 'function'.
-- A row is a `curve` and one of its samples. An entrant's functions that no rival ran are in a
-- curve over several only if it has no rival at all. `allowance` is where the curve ends.
WITH parts AS (
    SELECT contest_id, entrant_id, problem, measure, list_sort(list(ground)) AS grounds
    FROM (
        SELECT contest_id, entrant_id, unnest(grounds) AS ground
        FROM (
            FROM contestants
            QUALIFY has_rival OR NOT bool_or(has_rival) OVER (PARTITION BY entrant_id, dimension)
        )
    )
    JOIN entrant_grounds USING (entrant_id, ground)
    GROUP BY ALL
),
grouped AS (
    SELECT samples.*, contest_id,
           CASE WHEN getvariable('by') IS DISTINCT FROM 'group' THEN NULL
                WHEN NOT regexp_full_match(suite, 'bbob(-largescale|-mixint|-boxed)?|sbox(-cost)?')
                    THEN 'all functions'
                WHEN function_id <= 5 THEN 'f1-5 separable'
                WHEN function_id <= 9 THEN 'f6-9 moderate conditioning'
                WHEN function_id <= 14 THEN 'f10-14 ill-conditioned'
                WHEN function_id <= 19 THEN 'f15-19 multimodal'
                ELSE 'f20-24 weakly structured'
           END AS "group",
           NULL AS lone_sample
    FROM parts JOIN samples USING (entrant_id, problem, measure, grounds)
    WHERE getvariable('by') IS DISTINCT FROM 'function'
      AND NOT coalesce(getvariable('per_function'), false)
    UNION ALL BY NAME
    SELECT *, sample AS lone_sample FROM samples
    WHERE getvariable('by') = 'function' OR getvariable('per_function')
)
SELECT dense_rank() OVER (ORDER BY lone_sample, contest_id, group_start, entrant_id) AS curve,
       sample, contest, suite, study, algorithm, entrant, dimension, "group",
       if(lone_sample IS NULL, NULL, function_id) AS function_id,
       if(lone_sample IS NULL, NULL, instances) AS instances,
       min(allowance) OVER curve AS allowance
FROM (
    SELECT *, min(function_id) OVER (PARTITION BY contest_id, "group") AS group_start
    FROM grouped WHERE longest IS NOT NULL
)
LEFT JOIN (SELECT contest_id, contest FROM contests) USING (contest_id)
WINDOW curve AS (PARTITION BY lone_sample, contest_id, "group", entrant_id)
