"""Probabilities as if every seen class had the same number of rows, which is what p(a) assumes."""

from __future__ import annotations

from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator, ClassifierMixin, clone
from sklearn.utils import Tags, get_tags

from graphs.cpds.predictors import probabilities


class Balanced(ClassifierMixin, BaseEstimator):
    """Moves a classifier's probabilities, by Bayes' rule, from its labels' rates over rows to their weighted rates.

    Otherwise a large seen class would count as evidence for its attributes in every row.
    """

    balanced = True

    def __init__(self, estimator: Any) -> None:
        self.estimator = estimator

    @property
    def accepts_unknown_targets(self) -> bool:
        return getattr(self.estimator, "accepts_unknown_targets", False)

    def fit(self, X: Any, y: Any, balance: np.ndarray | None = None) -> Self:
        """``balance`` weights the rows. Without it, the classes of a vector of labels count alike."""
        self.estimator_, y = clone(self.estimator).fit(X, y), np.asarray(y)
        if "n_jobs" in self.estimator_.get_params(deep=False):  # threads would add a forest's trees up in any order
            self.estimator_.set_params(n_jobs=None)
        self.is_multi_output_ = y.ndim == 2
        if self.is_multi_output_:
            members = np.stack([y == 0, y == 1], -1)  # (rows, outputs, 2)
        else:
            self.classes_ = self.estimator_.classes_
            members = y[:, None] == self.classes_
        counts = members.sum(0).clip(min=1)
        weighted = np.tensordot(balance, members, 1) if balance is not None else counts if y.ndim == 2 else 1
        self.ratios_ = np.maximum(weighted / counts, 1e-12)
        return self

    def predict_proba(self, X: Any) -> np.ndarray:
        probs = probabilities(self.estimator_, X)
        moved = (np.stack([1 - probs, probs], -1) if self.is_multi_output_ else probs) * self.ratios_
        moved /= moved.sum(-1, keepdims=True)
        return moved[..., 1] if self.is_multi_output_ else moved

    def predict(self, X: Any) -> np.ndarray:
        probs = self.predict_proba(X)
        return (probs > 0.5).astype(int) if self.is_multi_output_ else self.classes_[probs.argmax(1)]

    def __sklearn_tags__(self) -> Tags:
        return get_tags(self.estimator)
