"""Distances by their definitions, a pair at a time: for few rows, and for pairs too close for the quick forms."""

from __future__ import annotations

import numpy as np

from zsl.compiled import compiled, in_threads, spans

CLOSE = 1 / 32  # a quick form subtracts, and has lost digits if it leaves less than this share
SMALL = 2048  # so few values in B that the definition is as quick


def by_definition(A: np.ndarray, B: np.ndarray, is_chi2: bool) -> np.ndarray:
    out = np.empty((len(A), len(B)), np.float32)
    in_threads(lambda span: _fill(A, B, is_chi2, span.start, span.stop, out), spans(len(B), 2**22 // A.shape[1]))
    return out


@compiled("reassoc", "contract")
def chi2_distance(x: np.ndarray, y: np.ndarray) -> np.float32:
    total = np.float32(0)
    for k in range(len(x)):
        difference = x[k] - y[k]
        total += difference * (difference / (x[k] + y[k] + np.float32(1e-37)))
    return total


@compiled("reassoc", "contract")
def squared_distance(x: np.ndarray, y: np.ndarray) -> np.float32:
    total = np.float32(0)
    for k in range(len(x)):
        total += (x[k] - y[k]) ** 2
    return total


@compiled()
def _fill(A: np.ndarray, B: np.ndarray, is_chi2: bool, start: int, stop: int, out: np.ndarray) -> None:
    for j in range(start, stop):
        for i in range(len(A)):
            out[i, j] = chi2_distance(A[i], B[j]) if is_chi2 else squared_distance(A[i], B[j])
