"""A block of columns: how its values are scaled, and how its rows are compared."""

from __future__ import annotations

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from scipy import sparse

from zsl.compiled import in_threads, spans

from .chi2 import chi2_distances
from .euclidean import squared_distances

Matrix = Any  # an array of any real type, perhaps memory-mapped, or a CSR matrix
LARGEST = 1e15  # squares of larger values overflow float32
SAMPLE = 2048  # rows whose pairs give the median distance


@dataclass(frozen=True, eq=False)
class Block:
    """Columns ``start:stop``, under exp(−gamma × distance) or, if linear, under the dot product."""

    kind: str  # "chi2", "rbf" or "linear"
    start: int
    stop: int
    gamma: float = 1.0
    unit_sum: bool = False  # each row is divided by its sum
    root: bool = False  # square roots are then taken, which suits histograms to the dot product
    shift: np.ndarray | None = None  # (columns,), subtracted
    scale: np.ndarray | None = None  # (columns,), multiplied after that

    def prepare(self, X: Matrix, rows: np.ndarray | None = None) -> np.ndarray:
        """A scaled float32 copy of this block of X, or of some of its rows."""
        out = np.empty((X.shape[0] if rows is None else len(rows), self.stop - self.start), np.float32)

        def fill(span: slice) -> None:
            out[span] = self._scaled(dense(X[span if rows is None else rows[span], self.start : self.stop]))

        in_threads(fill, spans(len(out), 2**19 // out.shape[1]))
        return out

    def _scaled(self, values: np.ndarray) -> np.ndarray:
        values = values.astype(np.result_type(values, np.float32), copy=False)
        if (self.kind == "chi2" or self.root) and values.min() < 0:
            raise ValueError(
                f"Negative values in data: column {self.start + values.min(axis=0).argmin()} of X holds "
                f"{values.min():g}, but its block is treated as histograms, as the χ² kernel needs. "
                'Use kernel="rbf" for signed features.'
            )
        if self.unit_sum:
            sums = values.sum(axis=1, keepdims=True)
            values = values / np.where(sums > 0, sums, 1)
        if self.root:
            values = np.sqrt(values)
        if self.shift is not None:
            values = values - self.shift.astype(values.dtype)
        if self.scale is not None:
            values = values * self.scale.astype(values.dtype)
        if max(float(values.max()), -float(values.min())) > LARGEST:
            raise ValueError(
                f"Column {self.start + abs(values).max(axis=0).argmax()} of X holds a value too large for a "
                f"float32 kernel (over {LARGEST:g} once scaled). Mend that value or rescale the column."
            )
        return values

    def distances(self, A: np.ndarray, B: np.ndarray, lower: bool = False) -> np.ndarray:
        """χ² or squared Euclidean distances (a, b) of prepared rows. See `chi2_distances` for ``lower``."""
        if self.kind == "chi2":
            return chi2_distances(A, B, lower)
        return squared_distances(A, B)


def dense(X: Matrix) -> np.ndarray:
    return X.toarray() if sparse.issparse(X) else np.asarray(X)


def sample_rows(count: int, size: int) -> np.ndarray:
    """Up to ``size`` of ``count`` positions, in order: always the same ones, whatever the model's seed."""
    return np.sort(np.random.default_rng(0).choice(count, min(size, count), replace=False))


def choose_block(
    X: Matrix, columns: slice, kernel: str, normalize: bool, gamma: float | None, gamma_scale: float
) -> Block:
    """The kind, scaling and bandwidth that suit these columns of the training rows X."""
    width = columns.stop - columns.start
    sample = sample_rows(X.shape[0], max(2**22 // width, SAMPLE))
    values = dense(X[sample, columns]).astype(np.float64)
    is_open = kernel == "auto" or (kernel == "linear" and normalize)
    is_histograms = is_open and _looks_like_histograms(values) and X[:, columns].min() >= 0
    kind = kernel if kernel != "auto" else "chi2" if is_histograms else "rbf"
    block = Block(kind, columns.start, columns.stop, unit_sum=normalize and (kind == "chi2" or is_histograms))
    if kind == "linear" and is_histograms:
        block = replace(block, root=True)
        values = block.prepare(X, sample).astype(np.float64)
    if kind != "chi2":  # centring changes neither distances nor a model with a bias, and keeps float32 accurate
        shift, scale = _standardisation(values, block.root) if normalize else (values.mean(axis=0), None)
        block = replace(block, shift=shift, scale=scale)
    if kind == "linear":
        return block
    if gamma is None:
        rows = block.prepare(X, sample_rows(X.shape[0], min(SAMPLE, max(X.shape[0] // 4, SAMPLE // 2))))
        pairs = block.distances(rows, rows, lower=True)[np.tri(len(rows), k=-1, dtype=bool)]
        pairs = pairs[pairs > 0]
        gamma = 1 / float(np.median(pairs)) if len(pairs) else 1.0
    return replace(block, gamma=gamma * gamma_scale)


def _looks_like_histograms(values: np.ndarray) -> bool:
    """Non-negative rows of one total; or many bins, often empty, of which none dwarfs the others."""
    sums = values.sum(axis=1)
    if values.min() < 0 or not sums.any() or values.shape[1] < 8:
        return False
    # The total must be steadier than the rows are, or one large column, such as a year, would pass for it.
    total, step = np.median(sums[sums > 0]), np.median(np.linalg.norm(values - np.roll(values, 1, axis=0), axis=1))
    if np.mean(abs(sums - total) <= min(0.01 * total, 0.03 * step)) > 0.4:
        return True
    is_counts = bool(np.all(values == np.rint(values)))
    largest_share = values.sum(axis=0).max() / sums.sum()
    return values.shape[1] >= 64 and largest_share < 0.1 and np.mean(values == 0) > (0.05 if is_counts else 0.2)


def _standardisation(values: np.ndarray, has_one_unit: bool) -> tuple[np.ndarray, np.ndarray]:
    """Shifts, and factors that give rows a length near 1: one for a whole embedding, else one for each column."""
    varies, spread = np.ptp(values, axis=0) > 0, values.std(axis=0)
    if not varies.any():
        return values[0], np.ones_like(spread)
    if has_one_unit or (varies.sum() >= 128 and spread.max() < 20 * np.quantile(spread[varies], 0.05)):
        return values.mean(axis=0), np.full_like(spread, 1 / np.linalg.norm(spread))
    # A stray 9999 must not flatten its column, nor a column that is rarely nonzero outweigh the rest when it is.
    ordered, trimmed = np.sort(values, axis=0), (len(values) + 80) // 100
    low, high = ordered[trimmed], ordered[-1 - trimmed]
    values = np.where(low < high, np.clip(values, low, high), values)
    spread = values.std(axis=0)
    scale = np.divide(1, np.maximum(spread, np.ptp(values, axis=0) / 8), out=np.zeros_like(spread), where=varies)
    return values.mean(axis=0), scale / np.linalg.norm(scale * spread)
