"""Archiving the runs of any optimiser while it runs. Start with recorder.py."""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
