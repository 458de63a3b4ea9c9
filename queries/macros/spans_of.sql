-- A rising list of whole numbers as text, such as '1-5, 7'.
CREATE MACRO spans_of(numbers) AS
array_to_string(list_transform(numbers, lambda n, i: CASE
    WHEN i = 1 THEN n::VARCHAR
    WHEN numbers[i - 1] < n - 1 THEN ', ' || n
    WHEN numbers[i + 1] IS DISTINCT FROM n + 1 THEN '-' || n
    ELSE ''
END), '')
