"""Squared Euclidean distances between many rows, as |x|² + |y|² − 2 x·y."""

from __future__ import annotations

import numpy as np

from zsl.compiled import compiled, in_threads, spans

from .pairs import CLOSE, SMALL, by_definition, squared_distance
from .product import product

FEW_ROWS = 4  # below this, the norms of B cost more than the product saves


def squared_distances(A: np.ndarray, B: np.ndarray) -> np.ndarray:
    """Distances (a, b) between the C-ordered float32 rows A (a, columns) and B (b, columns)."""
    if len(A) < FEW_ROWS or B.size <= SMALL:
        return by_definition(A, B, is_chi2=False)
    dots = product(B, A.T)  # the long side is read in place
    out = np.empty((len(A), len(B)), np.float32)
    norms = np.einsum("ij,ij->i", A, A)
    tasks = spans(len(B), max(2**20 // len(A), 64))
    in_threads(lambda span: _finish(dots, A, norms, B, span.start, span.stop, out), tasks)
    return out


@compiled()
def _finish(
    dots: np.ndarray, A: np.ndarray, norms: np.ndarray, B: np.ndarray, start: int, stop: int, out: np.ndarray
) -> None:
    origin, others = np.zeros(B.shape[1], np.float32), np.empty(64, np.float32)
    for first in range(start, stop, len(others)):
        count = min(len(others), stop - first)
        for j in range(count):
            others[j] = squared_distance(B[first + j], origin)
        for i in range(len(A)):
            for j in range(count):
                both = norms[i] + others[j]
                distance = both - np.float32(2) * dots[first + j, i]
                out[i, first + j] = distance if distance > CLOSE * both else squared_distance(A[i], B[first + j])
