"""Any scikit-learn transformer as a reducer."""

from typing import Any

import numpy as np
lazy from sklearn.base import clone, is_classifier

from runner.reduction.gaussian import orthonormal_span
from runner.reduction.population import Population, centred_points, draw_seed, rank_classes, ranks


class Transformed:
    """A scikit-learn transformer as a reducer: the linear map that best fits its embedding.

    >>> from sklearn.decomposition import KernelPCA
    >>> Transformed(KernelPCA(2, kernel="rbf")).__name__
    'KernelPCA'
    """

    def __init__(self, transformer: Any) -> None:
        self.transformer, self.__name__ = transformer, type(transformer).__name__

    def __call__(self, population: Population) -> np.ndarray:
        points, transformer = centred_points(population), clone(self.transformer, safe=False)
        if not points.any():
            return np.eye(points.shape[1])
        points /= points.std()
        for key, value in getattr(transformer, "get_params", dict)().items():
            if key.endswith("random_state") and value is None:
                transformer.set_params(**{key: draw_seed(population)})
        classifies = hasattr(transformer, "__sklearn_tags__") and is_classifier(transformer)
        target = rank_classes(population) if classifies else ranks(population)
        embedding = transformer.fit_transform(points.copy(), target)
        if hasattr(transformer, "get_support"):
            return transformer.get_support(indices=True)
        # Cross decompositions return the target's scores too.
        embedding = np.asarray(embedding[0] if isinstance(embedding, tuple) else embedding, float)
        return orthonormal_span(np.linalg.lstsq(points, embedding.reshape(len(points), -1))[0].T)
