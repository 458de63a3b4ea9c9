-- A quantile of a sorted list with weights that sum to 1, or NULL for equal ones.
-- It is the mean over a window as wide as one effective run, which for equal weights is the usual
-- interpolation between two neighbours.
CREATE MACRO weighted_quantile(xs, weights, size, p) AS
if(weights IS NULL, list_aggregate(xs, 'quantile_cont', p), list_reduce(
    list_transform(xs, lambda x, i: {total: x, upto: weights[i] * size}),
    lambda seen, next: {
        total: seen.total + coalesce(next.total * nullif(greatest(round(
            least(seen.upto + next.upto, 1) - greatest(seen.upto, 0), 12
        ), 0), 0), 0),
        upto: seen.upto + next.upto
    },
    {total: 0::DOUBLE, upto: (1 - size) * p::DOUBLE}
).total)
