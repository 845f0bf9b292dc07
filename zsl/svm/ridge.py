"""Kernel ridge regression: the least-squares SVM on real-valued targets."""

from __future__ import annotations

from dataclasses import replace
from typing import Any

import numpy as np
from sklearn.base import RegressorMixin

from .machine import KernelMachine


class KernelRidge(RegressorMixin, KernelMachine):
    """Minimises C Σ (error)² + |w|², with a bias and with `CalibratedSVM`'s kernels and parameters.

    NaN in the targets keeps a row out of that output. ``held_out_`` has the positions of some training rows and
    their predictions (rows, outputs) from models that did not train on them.
    """

    def fit(self, X: Any, y: Any) -> KernelRidge:
        """Train on X (rows, columns) and targets (rows,) or (rows, outputs)."""
        X = self._checked(X, reset=True)
        y = self._checked_y(X, y, dtype=np.float64, ensure_all_finite="allow-nan")
        self.multi_output_, targets = y.ndim == 2, y.reshape(len(y), -1)
        if np.isnan(targets).all(axis=0).any():
            raise ValueError(f"Output {np.isnan(targets).all(axis=0).argmax()} of y is NaN in every row. Leave it out.")
        level = np.nanmean(targets, axis=0)  # taken out in float64, as the solvers work in float32
        held = self._train(X, (targets - level).astype(np.float32), "least-squares", None)
        self.intercept_, self.held_out_ = self.intercept_ + level, replace(held, scores=held.scores + level)
        return self

    def predict(self, X: Any) -> np.ndarray:
        """(rows,) or (rows, outputs), as the targets were."""
        predictions = self._outputs(X)
        return predictions if self.multi_output_ else predictions[:, 0]
