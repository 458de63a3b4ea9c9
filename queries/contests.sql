-- Which contests are there, and what is each called? See contestants for who is in them.
WITH fields AS (
    SELECT contest_id, main, suite, dimension, grounds, count(*) AS entrants,
           min(entrant_id) AS entrant_id
    FROM contestants
    GROUP BY ALL
),
covered AS (
    SELECT contest_id, list_sort(list(DISTINCT function_id)) AS function_ids,
           len(function_ids) AS functions,
           if(min(function_id) < 1000000, 'f' || min(function_id), min(function_name)) AS first_name
    FROM (SELECT contest_id, unnest(grounds) AS ground FROM fields)
    JOIN (SELECT DISTINCT ground, problem FROM entrant_grounds) USING (ground)
    JOIN problems USING (problem)
    GROUP BY contest_id
),
titled AS (
    SELECT *, concat_ws(', ',
               suite, nullif(dimension, 0) || '-D',
               if(functions = 1, first_name, functions || ' functions'),
               if(entrants = 1, entrant || ' alone', NULL)
           ) AS title,
           row_number() OVER (PARTITION BY title ORDER BY contest_id) AS namesake
    FROM fields JOIN covered USING (contest_id) JOIN entrant_names USING (entrant_id)
)
SELECT if(namesake = 1, title, title || ' (' || namesake || ')') AS contest,
       suite, dimension, main, entrants, functions, function_ids, contest_id
FROM titled
ORDER BY contest_id
