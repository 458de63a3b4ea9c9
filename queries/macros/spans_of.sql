-- A rising list of whole numbers as text, such as '1-5, 7'.
CREATE MACRO spans_of(numbers) AS
array_to_string(list_transform(
    list_zip(list_prepend(NULL, numbers), numbers, numbers[2:]),  -- Each between its neighbours.
    lambda n: CASE
        WHEN n[1] IS NULL THEN n[2]::VARCHAR
        WHEN n[1] < n[2] - 1 THEN ', ' || n[2]
        WHEN n[3] IS DISTINCT FROM n[2] + 1 THEN '-' || n[2]
    END
), '')
