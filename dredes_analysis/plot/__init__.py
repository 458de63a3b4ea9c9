"""Figures of the tables and models, in one style.

>>> da.plot.convergence(da.convergence(archive)).figure.savefig("convergence.pdf")

A plot draws a result and returns its axes. Given `ax`, it draws there. Otherwise it makes a figure
with a panel for each contest, dimension and function that it cannot show together, and returns the
first. Entrants of all studies share a panel.
"""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
