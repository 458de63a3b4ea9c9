-- The step lengths with which count_before searches a list.
CREATE MACRO strides_for(elements) AS
[1 << bit FOR bit IN range(floor(log2(len(elements)))::BIGINT, -1, -1)]
