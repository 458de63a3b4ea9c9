"""The analysis of de Nobel, Wang and Bäck (GECCO 2021, doi:10.1145/3449639.3459399), as data."""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
