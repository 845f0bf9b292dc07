"""Squared Euclidean distances between many rows, as |x|² + |y|² − 2 x·y."""

from __future__ import annotations

import numpy as np

from zsl.compiled import compiled, in_threads, spans

from .product import product

CLOSE = 1 / 32  # a distance below this share of |x|² + |y|² has lost digits, and is recomputed
FEW_ROWS = 4  # below this, the norms of B cost more than the product saves
SMALL = 2048  # so few values in B that the definition is as quick


def squared_distances(A: np.ndarray, B: np.ndarray) -> np.ndarray:
    """Distances (a, b) between the C-ordered float32 rows A (a, columns) and B (b, columns)."""
    if len(A) < FEW_ROWS or B.size <= SMALL:
        out = np.empty((len(A), len(B)), np.float32)
        tasks = spans(len(B), 2**22 // A.shape[1])
        in_threads(lambda span: _by_definition(A, B, span.start, span.stop, out), tasks)
        return out
    dots = product(B, A.T)  # the long side is read in place
    out = np.empty((len(A), len(B)), np.float32)
    norms = np.einsum("ij,ij->i", A, A)
    tasks = spans(len(B), max(2**20 // len(A), 64))
    in_threads(lambda span: _finish(dots, A, norms, B, span.start, span.stop, out), tasks)
    return out


@compiled("reassoc", "contract")
def _distance(x: np.ndarray, y: np.ndarray) -> np.float32:
    total = np.float32(0)
    for k in range(len(x)):
        total += (x[k] - y[k]) ** 2
    return total


@compiled()
def _by_definition(A: np.ndarray, B: np.ndarray, start: int, stop: int, out: np.ndarray) -> None:
    for j in range(start, stop):
        for i in range(len(A)):
            out[i, j] = _distance(A[i], B[j])


@compiled()
def _finish(
    dots: np.ndarray, A: np.ndarray, norms: np.ndarray, B: np.ndarray, start: int, stop: int, out: np.ndarray
) -> None:
    origin, others = np.zeros(B.shape[1], np.float32), np.empty(64, np.float32)
    for first in range(start, stop, len(others)):
        count = min(len(others), stop - first)
        for j in range(count):
            others[j] = _distance(B[first + j], origin)
        for i in range(len(A)):
            for j in range(count):
                both = norms[i] + others[j]
                distance = both - np.float32(2) * dots[first + j, i]
                out[i, first + j] = distance if distance > CLOSE * both else _distance(A[i], B[first + j])
