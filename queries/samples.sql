-- Which runs stand for each entrant on each function? A row for each such sample.
--
-- For precisions they are all its runs. For raw values they are those on the `instances` that it
-- shares with its rivals, so an entrant has a sample for each set of instances that it is met on.
-- `allowance` is the last evaluation of which all of the sample's runs say something.
WITH fields AS (
    SELECT DISTINCT entrant_id, problem, measure, list_sort(list(ground)) AS grounds,
           spans_of(list_sort(list(instance))) AS listed,
           min(allowance) AS allowance, max(longest) AS longest
    FROM (SELECT contest_id, entrant_id, unnest(grounds) AS ground FROM contestants)
    JOIN entrant_grounds USING (entrant_id, ground)
    GROUP BY contest_id, entrant_id, problem, measure
)
SELECT row_number() OVER (ORDER BY entrant_id, dimension, function_id, measure, grounds) AS sample,
       suite, study, algorithm, entrant, dimension, function_id, measure,
       if(measure = 'f_best', listed, NULL) AS instances,
       allowance, longest, entrant_id, problem, grounds
FROM fields JOIN problems USING (problem) JOIN entrant_names USING (entrant_id)
