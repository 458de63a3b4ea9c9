from .publishing import Report as Report
from .registry import report as report
