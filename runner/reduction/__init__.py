"""Searching a subspace: the switch `update`, `auto`, and what the reducers share.

Start at `driver.py`. `search.py` moves a CMA-ES between subspaces, and `refitting.py` or `auto.py`
chooses them. Sampling in a subspace with the update left whole is in `strategy/subspaces.py`.
"""
