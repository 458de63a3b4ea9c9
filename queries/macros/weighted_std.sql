-- The standard deviation around a weighted_mean, without bias for weights that sum to 1.
CREATE MACRO weighted_std(xs, weights, mean) AS
CASE WHEN NOT isfinite(mean) THEN NULL
     WHEN weights IS NULL THEN list_stddev_samp(xs)
     ELSE sqrt(list_sum(list_transform(xs, lambda x, i: (x - mean) ** 2 * weights[i]))
               / (1 - list_sum([w * w FOR w IN weights])))
END
