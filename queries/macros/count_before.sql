-- How many elements of a rising list are less than x? A binary search.
-- `strides` is strides_for(the list), which the caller computes once.
CREATE MACRO count_before(rising, strides, x) AS
list_reduce(strides, lambda n, stride: if(rising[n + stride] < x, n + stride, n), 0)
