"""From whatever ``predict_proba`` returns to one matrix of probabilities."""

from __future__ import annotations

from collections.abc import Hashable, Sequence
from dataclasses import dataclass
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
        labels = set(getattr(x, "columns", ()))
        if labels >= set(self.names):
            x = x[list(self.names)]
        elif any(isinstance(label, str) for label in labels.intersection(self.names)):
            raise ValueError(f"The input has no column for {listing(n for n in self.names if n not in labels)}.")
        probs = np.asarray(x)
        if probs.ndim != 2 or probs.shape[1] != len(self.names):
            raise ValueError(
                f"The input has shape {probs.shape}, but needs a row for each case and {len(self.names)} "
                f"columns of probabilities: {listing(self.names, 4)}."
            )
        return probs


@dataclass(frozen=True, eq=False)
class Panel:
    """Several fitted classifiers read as one, with their columns side by side."""

    members: Sequence[Any]

    def predict_proba(self, x: Any) -> np.ndarray:
        return np.concatenate([probabilities(member, x) for member in self.members]).T


@dataclass(frozen=True, eq=False)
class KernelColumns:
    """A classifier of precomputed kernels that was trained on only some of the training rows."""

    model: Any
    rows: np.ndarray

    def predict_proba(self, x: Any) -> np.ndarray:
        return self.model.predict_proba(np.asarray(x)[:, self.rows])


def probabilities(model: Any, x: Any) -> np.ndarray:
    """The model's outputs as (columns, rows). A multi-output model has one column, p(1), for each output."""
    outputs = model.predict_proba(x)
    if isinstance(outputs, list) and np.ndim(outputs[0]) == 2:  # an array for each output, over the classes it saw
        classes = getattr(model, "classes_", [(0, 1)] * len(outputs))
        outputs = np.array([p @ (np.asarray(seen) == 1) for p, seen in zip(outputs, classes, strict=True)]).T
    matrix = transposed(outputs)
    low, high = matrix.min(), matrix.max()
    if not -1e-6 <= low <= high <= 1 + 1e-6:
        row, column = np.argwhere(~(abs(matrix.T - 0.5) <= 0.5 + 1e-6))[0]
        raise ValueError(
            f"Probabilities must lie between 0 and 1, but {type(model).__name__} gave {matrix[column, row]} "
            f"in row {row}, column {column}."
        )
    return matrix


def transposed(outputs: Any) -> np.ndarray:
    """(rows, columns) as a new float64 (columns, rows), copied in bands that fit the processor's cache."""
    outputs = np.asarray(outputs)
    if outputs.ndim != 2:
        raise ValueError(f"A model must give an array of shape (rows, columns); got one of shape {outputs.shape}.")
    result = np.empty(outputs.shape[::-1])
    for start in range(0, len(outputs), 256):
        result[:, start : start + 256] = outputs[start : start + 256].T
    return result
