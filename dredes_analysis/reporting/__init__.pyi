from .paper import reproduce_paper as reproduce_paper
from .publishing import Report as Report
from .registry import report as report
