"""Ridge regression on many rows of float32 features, through sums that are kept in float64."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
from scipy import linalg

from zsl.compiled import spans

from .kernel import dot_products
from .nystrom import cholesky
from .product import transposed


@dataclass(frozen=True, eq=False)
class FactoredRidge:
    """Ridge regression with a bias on the known rows of some features, factorised for any targets."""

    features: np.ndarray  # (n, r)
    known: np.ndarray  # (n,)
    mean: np.ndarray  # (r,)
    factor: np.ndarray  # (r, r), of the centred scatter matrix + λI

    @classmethod
    def on(cls, features: np.ndarray, scatter: np.ndarray, known: np.ndarray, ridge: float) -> FactoredRidge:
        """``scatter`` is that of all the rows."""
        rows = np.flatnonzero(known)
        system = (
            scatter - scatter_of(features, np.flatnonzero(~known)) if known.mean() > 0.5 else scatter_of(features, rows)
        )
        mean = weighted_sums(features, known[:, None])[:, 0] / len(rows)
        system -= np.outer(len(rows) * mean, mean)
        # The scatter matrix is only as accurate as float32, so the ridge must at least outweigh its rounding.
        system.flat[:: len(system) + 1] += np.maximum(ridge, 1e-6 * scatter.diagonal())
        return cls(features, known, mean, cholesky(system))

    def weights(self, sums: np.ndarray) -> np.ndarray:
        """From the features' sums (r, outputs), weighted by targets that are centred over the known rows."""
        return linalg.cho_solve((self.factor, True), sums, check_finite=False)

    def solve(self, targets: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        level = targets[self.known].mean(axis=0, dtype=np.float64)
        centred = np.where(self.known[:, None], targets - level.astype(targets.dtype), 0)
        weights = self.weights(weighted_sums(self.features, centred))
        return weights, level - self.mean @ weights


def scatter_of(features: np.ndarray, rows: np.ndarray) -> np.ndarray:
    total = np.zeros((features.shape[1],) * 2)
    for span in spans(len(rows), 8192):
        total += dot_products(transposed(features, rows[span]))
    return total


def weighted_sums(features: np.ndarray, weights: np.ndarray) -> np.ndarray:
    total = np.zeros((features.shape[1], weights.shape[1]))
    for span in spans(len(features), 8192):
        total += features[span].T @ weights[span].astype(np.float32)
    return total
