"""The scores printed in the paper, to be shown beside ours. Nothing is computed from them."""

# By task and metric, then by length: tables 3 to 5, and the text of sections 4 and 5.
SCORES = {
    ("variant_per_function", "accuracy"): {100: 0.803, 500: 0.937},
    ("variant_per_function", "f1"): {100: 0.802, 500: 0.937},
    ("variant_kfold", "accuracy"): {100: 0.769, 500: 0.923},
    ("variant_kfold", "f1"): {100: 0.766, 500: 0.923},
    ("variant_logo", "accuracy"): {100: 0.691, 500: 0.833},
    ("variant_logo", "f1"): {100: 0.682, 500: 0.822},
    ("function", "accuracy"): {100: 0.497, 500: 0.716},
    ("bbob_group", "accuracy"): {100: 0.643, 500: 0.758},
    ("bbob_group", "f1"): {100: 0.640, 500: 0.750},
    ("performance", "r2"): {100: 0.557, 500: 0.778},
}

# Table 3, by length: the accuracy of telling the variants apart on f1 to f24.
ACCURACY_PER_FUNCTION = {
    100: (
        0.939, 0.742, 0.847, 0.821, 0.793, 0.844, 0.829, 0.771, 0.788, 0.771, 0.796, 0.877,
        0.828, 0.870, 0.809, 0.800, 0.788, 0.748, 0.680, 0.834, 0.958, 0.767, 0.677, 0.705,
    ),
    500: (
        0.991, 0.980, 0.983, 0.983, 0.822, 0.995, 0.878, 0.971, 0.982, 0.986, 0.992, 0.945,
        0.881, 0.935, 0.975, 0.944, 0.878, 0.850, 0.845, 0.978, 0.992, 0.939, 0.810, 0.952,
    ),
}  # fmt: skip
