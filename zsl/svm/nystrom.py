"""Nyström's low-rank approximation: features whose dot products are nearly the kernel."""

from __future__ import annotations

import numpy as np
from scipy import linalg

from zsl.compiled import spans

from .blocks import Matrix
from .kernel import Kernel, strips
from .product import product

NOT_DEFINITE = (
    "The kernel matrix is not positive definite, or C is too large for its float32 precision. "
    "Give similarities and not distances as a precomputed kernel, or lower C."
)


def cholesky(system: np.ndarray) -> np.ndarray:
    """The lower factor of a symmetric, C-ordered matrix, which it overwrites."""
    try:
        return linalg.cholesky(system.T, lower=True, overwrite_a=True, check_finite=False)
    except linalg.LinAlgError:
        raise ValueError(NOT_DEFINITE) from None


def inverse_factor(factor: np.ndarray) -> np.ndarray:
    return linalg.get_lapack_funcs("trtri", [factor])(factor, lower=True)[0]


def whitening(gram: np.ndarray) -> np.ndarray:
    """Upper-triangular W (r, r) for r landmarks with this Gram matrix: kernel rows times W are features."""
    system = gram.astype(np.float64)
    system.flat[:: len(system) + 1] += 1e-5 * max(system.diagonal().max(), 1e-30)  # landmarks may coincide
    return inverse_factor(cholesky(system)).T.astype(np.float32)


def nystrom_features(kernel: Kernel, X: Matrix) -> tuple[np.ndarray, np.ndarray]:
    """Features (rows of X, r) on the kernel's r rows as landmarks, and the whitening that gave them."""
    weights = whitening(kernel.gram())
    features = np.empty((X.shape[0], len(kernel)), np.float32)
    for rows in strips(X, len(kernel)):
        values = kernel.against(X[rows])
        for columns in spans(len(kernel), 768):  # in steps, to skip the zeros under the diagonal
            features[rows, columns] = product(values, weights[: columns.stop, columns])
    return features, weights
