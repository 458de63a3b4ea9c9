"""Reports: one offline HTML file of findings, figures and tables.

Start at `registry.py`, which lists the sections. Each is a function from a `Scope` (the runs of a
suite in one dimension) to `Content`. `publishing.py` draws that content and writes the files.
"""

lazy from .paper import reproduce_paper as reproduce_paper
lazy from .publishing import Report as Report
lazy from .registry import report as report
