"""Zero-shot cross-validation for scikit-learn: ``cross_val_score(model, X, y, cv=ClassFolds(), scoring=...)``."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any

import numpy as np
from sklearn.model_selection import BaseCrossValidator
from sklearn.utils import check_random_state

from zsl.table.names import factorize, listing, positions

from .metrics import accuracy


class ClassFolds(BaseCrossValidator):
    """Holds out whole classes, each in one fold. Pair it with ``scoring=zero_shot_score``.

    The folds are consecutive blocks of the sorted classes, or with ``shuffle`` a seeded random partition.
    """

    def __init__(self, n_splits: int = 5, *, shuffle: bool = False, random_state: Any = 0) -> None:
        self.n_splits = n_splits
        self.shuffle = shuffle
        self.random_state = random_state

    def get_n_splits(self, X: Any = None, y: Any = None, groups: Any = None) -> int:
        return self.n_splits

    def _iter_test_indices(self, X: Any = None, y: Any = None, groups: Any = None) -> Iterator[np.ndarray]:
        if y is None:
            raise ValueError("ClassFolds holds out whole classes, so it needs the labels y.")
        codes, names = factorize(y)
        if not 2 <= self.n_splits <= len(names) // 2:
            raise ValueError(
                f"n_splits={self.n_splits} must be from 2 to half the number of classes, which is {len(names)}: "
                "a class that is held out alone cannot be missed."
            )
        order = np.argsort(names)
        if self.shuffle:
            order = check_random_state(self.random_state).permutation(order)
        for block in np.array_split(order, self.n_splits):
            yield np.flatnonzero(np.isin(codes, block))


def zero_shot_score(estimator: Any, X: Any, y: Any) -> float:
    """Mean per-class accuracy when only the classes in ``y`` compete. It is a scorer, also for a ``Pipeline``."""
    codes, names = factorize(y)
    columns = positions(names, estimator.classes_.tolist())
    if (columns < 0).any():
        raise ValueError(
            f"{listing(np.array(names)[columns < 0])} are not candidates of this model. Zero-shot scoring needs "
            "whole classes held out: use cv=zsl.ClassFolds(), and leave candidates='unseen'."
        )
    competing, truth = np.unique(columns[codes], return_inverse=True)
    return accuracy(estimator.predict_log_proba(X)[:, competing], truth)
