"""Archiving the runs of any optimiser while it runs. Start with recorder.py."""

lazy from .recorder import Recorder as Recorder
lazy from .trace import Trace as Trace
