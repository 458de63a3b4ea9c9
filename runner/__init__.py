"""Run CMA-ES studies into an archive: study -> batches -> CMA-ES -> Parquet.

>>> import runner
>>> runner.run(runner.Study(name="mine", algorithms=["standard", "active"], functions="1-5"))

Start reading at `execution.py`; the algorithm itself is in `strategy/`.
"""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
