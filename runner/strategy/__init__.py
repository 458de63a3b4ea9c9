"""CMA-ES after Hansen's tutorial (arXiv 1604.00772), compiled, for a batch of runs at once.

A generation is `mutation.ask`, the objective, and `update.tell`. Numbers in parentheses are the
tutorial's equations.
"""
