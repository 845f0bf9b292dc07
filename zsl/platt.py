"""Probabilities for classifiers that give only scores."""

from __future__ import annotations

from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator, ClassifierMixin, clone
from sklearn.calibration import CalibratedClassifierCV
from sklearn.frozen import FrozenEstimator
from sklearn.utils import Tags, get_tags


class PlattScaled(ClassifierMixin, BaseEstimator):
    """``CalibratedClassifierCV`` with as many folds as the rarest label allows, so that rare attributes work."""

    def __init__(self, estimator: Any) -> None:
        self.estimator = estimator

    def fit(self, X: Any, y: np.ndarray) -> Self:
        self.classes_, counts = np.unique(y, return_counts=True)
        if counts.min() > 1:
            calibrated = CalibratedClassifierCV(self.estimator, cv=int(min(5, counts.min())), ensemble=False)
        else:  # a label with one row cannot be held out
            rows = np.arange(len(y))
            calibrated = CalibratedClassifierCV(FrozenEstimator(clone(self.estimator).fit(X, y)), cv=[(rows, rows)])
        self.calibrated_ = calibrated.fit(X, y)
        return self

    def predict_proba(self, X: Any) -> np.ndarray:
        return self.calibrated_.predict_proba(X)

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags = get_tags(self.estimator).input_tags
        return tags
