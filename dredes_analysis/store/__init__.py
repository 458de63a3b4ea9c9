"""The archive on disk. Start with store.py; archive/README.md describes the format.

Other packages import only the names in `__init__.pyi`, and build no path inside an archive.
"""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
