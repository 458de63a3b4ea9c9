"""One compiled forest behind scikit-learn's interface, and importances computed from it."""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
