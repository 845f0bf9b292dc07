"""Kernels fitted to training rows. Each turns new rows into the values that a model's coefficients weigh."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import Protocol

import numpy as np

from zsl.compiled import in_threads, spans
from zsl.progress import track

from .blocks import Block, Matrix, choose_block, dense
from .product import product
from .sharing import Distances, distances_between, remembered

Widths = Sequence[int] | Mapping[str, int] | None  # each block's number of columns, in order

STRIP = 2**25  # kernel values computed at a time
STRIP_ROWS = 2048


class Basis(Protocol):
    def against(self, X: Matrix) -> np.ndarray:
        """Float32 values (rows of X, k), for a number of rows that fits in memory."""


@dataclass(frozen=True, eq=False)
class Kernel:
    """k(x, y) = Σ over blocks of exp(−γ × distance), with the rows y that new rows are compared to."""

    blocks: tuple[Block, ...]
    rows: tuple[np.ndarray, ...]  # for each block, (n, its columns), prepared

    def __len__(self) -> int:
        return len(self.rows[0])

    def gram(self) -> np.ndarray:
        """The float32 matrix (n, n) of its own rows. It is read-only, as estimators may share it."""
        return remembered(self.blocks, self.rows, self.rows, self._gram)

    def against(self, X: Matrix) -> np.ndarray:
        """The read-only float32 matrix (rows of X, n). For a long X, loop over `strips`."""
        new = tuple(block.prepare(X) for block in self.blocks)

        def compute() -> np.ndarray:
            out = np.zeros((X.shape[0], len(self)), np.float32)
            self._add(out, list(map(distances_between, self.blocks, new, self.rows)), slice(0, len(out)), False)
            return out

        return remembered(self.blocks, new, self.rows, compute)

    def _gram(self) -> np.ndarray:
        out = np.zeros((len(self), len(self)), np.float32)
        sources = list(map(distances_between, self.blocks, self.rows, self.rows))
        step = min(_strip_rows(len(self)), max(len(self) // 8, 384))
        for span in track(spans(len(self), step), "Kernel matrix"):
            self._add(out[span, : span.stop], sources, span, True)
        mirror(out)
        return out

    def _add(self, out: np.ndarray, sources: list[Distances], span: slice, lower: bool) -> None:
        for block, source in zip(self.blocks, sources, strict=True):
            _add_exponential(out, source(span, lower), block.gamma)


@dataclass(frozen=True, eq=False)
class Linear:
    """The linear kernel, whose models weigh the scaled columns themselves."""

    blocks: tuple[Block, ...]

    def against(self, X: Matrix) -> np.ndarray:
        parts = [block.prepare(X) for block in self.blocks]
        return parts[0] if len(parts) == 1 else np.hstack(parts)


@dataclass(frozen=True)
class Precomputed:
    """The caller's own kernel: X holds its values against the training rows."""

    def against(self, X: Matrix) -> np.ndarray:
        return np.ascontiguousarray(dense(X), np.float32)


def choose_blocks(
    X: Matrix,
    kernel: str = "auto",
    blocks: Widths = None,
    gamma: float | None = None,
    gamma_scale: float = 1.0,
    normalize: bool | None = None,
) -> tuple[Block, ...]:
    """Each block's kind, scaling and bandwidth, from the training rows. Arguments are `CalibratedSVM`'s."""
    blocks = list(blocks.values()) if isinstance(blocks, Mapping) else blocks
    widths = np.array([X.shape[1]] if blocks is None else blocks)
    if widths.ndim != 1 or widths.dtype.kind not in "iu" or (widths < 1).any():
        raise ValueError(f"blocks={blocks!r} must be each block's number of columns, such as (2000, 252).")
    if widths.sum() != X.shape[1]:
        raise ValueError(
            f"blocks={tuple(widths.tolist())} add up to {widths.sum()} columns, but X has {X.shape[1]}. "
            "Give each block's number of columns, or blocks=None for one block."
        )
    normalize = kernel == "auto" if normalize is None else normalize
    edges = pairwise([0, *widths.cumsum().tolist()])
    return tuple(choose_block(X, slice(*edge), kernel, normalize, gamma, gamma_scale) for edge in edges)


def kernel_on(blocks: tuple[Block, ...], X: Matrix, rows: np.ndarray | None = None) -> Kernel:
    """The kernel that compares new rows to X, or to some of its rows."""
    return Kernel(blocks, tuple(block.prepare(X, rows) for block in blocks))


def strips(X: Matrix, width: int) -> Iterator[slice]:
    """Spans of the rows of X, short enough to hold ``width`` kernel values for each row."""
    return track(spans(X.shape[0], _strip_rows(max(width, X.shape[1]))), "Kernel rows")


def dot_products(features: np.ndarray) -> np.ndarray:
    """``features @ features.T``."""
    out = np.empty((len(features), len(features)), np.float32)
    for span in spans(len(features), 384):
        out[span.start :, span] = product(features[span.start :], features[span].T)
    mirror(out)
    return out


def mirror(matrix: np.ndarray) -> None:
    """Copy the lower triangle over the upper one."""

    def copy(rows: slice) -> None:
        corner = matrix[rows, rows]
        corner[:] = np.where(np.tri(len(corner), dtype=bool), corner, corner.T)
        for columns in spans(rows.start, 256):
            matrix[columns, rows] = matrix[rows, columns].T

    in_threads(copy, spans(len(matrix), 256))


def _strip_rows(width: int) -> int:
    return int(np.clip(STRIP // width, 64, STRIP_ROWS))


def _add_exponential(out: np.ndarray, distances: np.ndarray, gamma: float) -> None:
    def add(span: slice) -> None:
        part = distances[span]
        part *= -gamma
        np.maximum(part, -50, out=part)  # subnormal numbers would slow every later product
        out[span] += np.exp(part, out=part)

    in_threads(add, spans(len(out), 2**17 // out.shape[1]))
