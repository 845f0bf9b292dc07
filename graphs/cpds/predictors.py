"""From whatever ``predict_proba`` returns to one matrix of probabilities."""

from __future__ import annotations

import re
from collections.abc import Hashable, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from graphs.errors import listing


@dataclass(frozen=True)
class Precomputed:
    """Stands for a classifier whose outputs are the input itself, a column for each of ``names``.

    A DataFrame that has those names is read by name, and anything else by position.
    """

    names: tuple[Hashable, ...]

    def predict_proba(self, x: Any) -> np.ndarray:
        x = self._by_name(x) if hasattr(x, "columns") else x
        probs = np.asarray(x, dtype=float)
        if probs.ndim != 2 or probs.shape[1] != len(self.names):
            raise ValueError(
                f"The input has shape {probs.shape}, but needs a row for each case and {len(self.names)} "
                f"columns of probabilities: {listing(self.names, 4)}."
            )
        return probs

    def _by_name(self, x: Any) -> Any:
        labels = list(x.columns)
        spelled = {_plain(label): label for label in labels} | {label: label for label in labels}
        found = [spelled.get(name, spelled.get(_plain(name))) for name in self.names]
        if None not in found:
            return x[found]
        if any(isinstance(label, str) for label in found):
            absent = [name for name, label in zip(self.names, found, strict=True) if label is None]
            raise ValueError(f"The input has no column for {listing(absent)}.")
        return x


def _plain(name: Hashable) -> str:
    return re.sub(r"[\s_+-]+", " ", str(name)).strip().casefold()


@dataclass(frozen=True, eq=False)
class Panel:
    """Several fitted classifiers read as one, with their columns side by side."""

    members: Sequence[Any]

    def predict_proba(self, x: Any) -> np.ndarray:
        return np.hstack([probabilities(member, x) for member in self.members])


@dataclass(frozen=True, eq=False)
class KernelColumns:
    """A classifier of precomputed kernels that was trained on only some of the training rows."""

    model: Any
    rows: np.ndarray

    def predict_proba(self, x: Any) -> np.ndarray:
        return self.model.predict_proba(np.asarray(x)[:, self.rows])


@dataclass(frozen=True, eq=False)
class Outputs:
    """A model's probabilities for the bound rows, laid out once for all the nodes that share it.

    ``pairs`` is (columns, 2, rows), holding 1 − p and p; no entry is under ``least``.
    """

    pairs: np.ndarray
    least: float
    _floored: dict[float, np.ndarray] = field(default_factory=dict)

    @classmethod
    def of(cls, model: Any, x: Any) -> Outputs:
        probs = probabilities(model, x)
        low, high = float(probs.min()), float(probs.max())
        if not -1e-6 <= low <= high <= 1 + 1e-6:
            row, column = np.argwhere(~(abs(probs - 0.5) <= 0.5 + 1e-6))[0]
            raise ValueError(
                f"Probabilities must lie between 0 and 1, but {type(model).__name__} gave {probs[row, column]} "
                f"in row {row}, column {column}."
            )
        pairs = np.empty((probs.shape[1], 2, len(probs)))
        transposed(probs, out=pairs[:, 1])
        np.subtract(1, pairs[:, 1], out=pairs[:, 0])
        return cls(pairs, min(low, 1 - high))

    def floored(self, floor: float) -> np.ndarray:
        if floor > self.least and floor not in self._floored:
            self._floored[floor] = self.pairs.clip(floor, 1 - floor)
        return self._floored.get(floor, self.pairs)


def probabilities(model: Any, x: Any) -> np.ndarray:
    """(rows, columns). A multi-output model has one column, p(1), for each output."""
    outputs = model.predict_proba(x)
    if isinstance(outputs, list) and np.ndim(outputs[0]) == 2:  # an array for each output, over the classes it saw
        classes = getattr(model, "classes_", [(0, 1)] * len(outputs))
        outputs = np.array([p @ (np.asarray(seen) == 1) for p, seen in zip(outputs, classes, strict=True)]).T
    return as_matrix(outputs)


def as_matrix(outputs: Any) -> np.ndarray:
    matrix = np.asarray(outputs)
    if matrix.ndim != 2 or matrix.dtype.kind not in "biuf":
        raise ValueError(f"Expected numbers shaped (rows, columns); got {matrix.dtype} of shape {matrix.shape}.")
    return matrix


def transposed(matrix: np.ndarray, out: np.ndarray) -> np.ndarray:
    """Copy in bands that fit the processor's cache."""
    for start in range(0, len(matrix), 256):
        out[:, start : start + 256] = matrix[start : start + 256].T
    return out
