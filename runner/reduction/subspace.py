"""A subspace that was chosen, and its row in `refits`."""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from runner.reduction.gaussian import complement

GRADIENTS, VARIABLES, NO_METHOD = "gradients", "variables", "none"  # what `auto` may choose


@dataclass(frozen=True)
class Subspace:
    basis: np.ndarray  # k×d in search coordinates, with orthonormal rows
    method: str
    kept: np.ndarray | None = None  # its variables, if it lies along the axes

    @classmethod
    def of_variables(cls, kept: np.ndarray, dimension: int) -> Self:
        return cls(np.eye(dimension)[kept], VARIABLES, kept)

    @property
    def k(self) -> int:
        return len(self.basis)

    def padded(self, k: int) -> np.ndarray:
        """The basis, with arbitrary further directions up to k."""
        if k == self.k:
            return self.basis
        return np.vstack([self.basis, complement(self.basis)[: k - self.k]])


def refit_row(subspace: Subspace | None, dimension: int, scale: Any = 1.0) -> dict[str, Any]:
    """The columns of `refits` that describe a choice. None is the choice not to reduce."""
    row = dict.fromkeys(("kept", "loadings", "directions"))
    if subspace is None:
        return row | {"kept_dimension": dimension, "method": NO_METHOD}
    if subspace.kept is not None:
        row["kept"] = np.sort(subspace.kept)
    if subspace.k < dimension:
        row["loadings"] = (subspace.basis**2).sum(axis=0)
    if subspace.method == GRADIENTS:  # in the user's units, where the objective is g(directions·x)
        row["directions"] = np.linalg.qr((subspace.basis / scale).T).Q.T.ravel()
    return row | {"kept_dimension": subspace.k, "method": subspace.method}
