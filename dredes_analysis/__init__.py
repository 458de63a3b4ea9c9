"""Query an archive of optimiser runs and explain how the algorithms behave.

>>> import dredes_analysis as da
>>> archive = da.Archive("archive").select(study="quick")
>>> da.classify(da.extract_features(archive), target="algorithm", cv="logo").accuracy

`__init__.pyi` lists the public names. Each is imported on first use, since scikit-learn, seaborn,
shap and tsfresh take seconds to import.
"""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
