"""The feature sets for any optimiser, which see only what it evaluated.

Each is a function from one run's arrays, in which lower values are better, to named numbers.
"""
