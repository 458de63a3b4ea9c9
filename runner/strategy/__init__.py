"""CMA-ES after Hansen's tutorial (arXiv 1604.00772), compiled, for a batch of runs at once.

Start reading at `strategy.py`: a generation is `Strategy.ask`, the objective, and `Strategy.tell`.
The update is in `update.py`, and the rules that can be exchanged are listed in `rules.py`. Numbers
in parentheses are the tutorial's equations.
"""
