-- The mean of a list with a list of weights, which is NULL where they are equal.
CREATE MACRO weighted_mean(xs, weights) AS
if(weights IS NULL, list_avg(xs), list_sum(list_transform(xs, lambda x, i: x * weights[i])))
