"""Reports: one offline HTML file of findings, figures and tables.

Start at `registry.py`, which lists the sections. Each is a function from a `Scope` (the runs of a
suite in one dimension) to `Content`. `publishing.py` draws that content and writes the files.
"""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
