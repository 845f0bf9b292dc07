"""The scikit-learn side of a model whose scores are ``basis_.against(X) @ coef_ + intercept_``."""

from __future__ import annotations

import warnings
from collections.abc import Callable
from numbers import Real
from typing import Any

import numpy as np
from scipy import sparse, special
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils import Tags, check_array, column_or_1d
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_is_fitted, validate_data

from zsl.compiled import spans

from .blocks import Matrix, dense
from .kernel import Basis, strips
from .product import product


class Scorer(BaseEstimator):
    """Checks its input, and scores any number of rows in bounded memory."""

    accepts_unknown_targets = True  # NaN in a target matrix keeps that row out of that output

    basis_: Basis
    coef_: np.ndarray  # (values of the basis, outputs)
    intercept_: np.ndarray  # (outputs,)

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = tags.target_tags.multi_output = True
        return tags

    def _check_positive(self, *names: str) -> None:
        for name in names:
            value = getattr(self, name)
            if value is not None and not (isinstance(value, Real) and 0 < float(value) < np.inf):
                raise ValueError(f"{name}={value!r} must be a positive number; leave it out for the default.")

    def _checked(self, X: Any, reset: bool) -> Matrix:
        """X as it is stored, so that a memory-mapped file is not read into memory."""
        if not reset:
            check_is_fitted(self)
        X = validate_data(self, X, reset=reset, accept_sparse="csr", ensure_all_finite=False)
        if X.dtype.kind == "O":
            X = X.astype(np.float64)
        if reset:
            for span in spans(X.shape[0], 2**22 // X.shape[1]):
                _check_finite(X[span], span.start)
        return X

    def _checked_y(self, X: Matrix, y: Any, **demands: Any) -> np.ndarray:
        if y is None:
            raise ValueError(f"{type(self).__name__} requires y to be passed, but the target y is None.")
        y = check_array(y.toarray() if sparse.issparse(y) else y, ensure_2d=False, input_name="y", **demands)
        if len(y) != X.shape[0]:
            raise ValueError(f"X has {X.shape[0]} rows but y has {len(y)}. Give one target for each row.")
        return y

    def _outputs(self, X: Any, finish: Callable[[np.ndarray], np.ndarray] = np.asarray) -> np.ndarray:
        """``finish(scores)`` for a strip of rows at a time, so that only the result grows with X."""
        X, out = self._checked(X, reset=False), None
        for span in strips(X, len(self.coef_)):
            _check_finite(X[span], span.start)
            values = self.basis_.against(X[span])
            # A small model can afford float64, which makes a row's answer the same in any batch.
            scores = values @ self.coef_.astype(float) if self.coef_.size <= 4096 else product(values, self.coef_)
            part = finish(scores + self.intercept_)
            if out is None:
                out = np.empty((X.shape[0], *part.shape[1:]), part.dtype)
            out[span] = part
        return np.asarray(out)


class ScoreClassifier(ClassifierMixin, Scorer):
    """Binary, multi-class or multi-output, according to the shape of y."""

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.classifier_tags.multi_label = True
        return tags

    def decision_function(self, X: Any) -> np.ndarray:
        """Calibrated scores: log-odds, or for several classes their log-probabilities up to a constant."""
        scores = self._outputs(X, self._logits)
        return scores if self.multi_output_ or self._is_multiclass() else scores[:, 0]

    def predict_proba(self, X: Any) -> np.ndarray:
        """(rows, classes), or after a fit to a matrix, p(1) for each of its columns (rows, outputs)."""
        return self._outputs(X, self._probabilities)

    def predict(self, X: Any) -> np.ndarray:
        """The most probable label of each row, or of each row and output."""
        return self._outputs(X, self._labels)

    def _targets(self, X: Matrix, y: Any) -> np.ndarray:
        """±1 (rows, outputs), or NaN."""
        y = self._checked_y(X, y, dtype=None, ensure_all_finite=False)
        self.multi_output_ = y.ndim == 2 and (y.shape[1] > 1 or _is_indicator(y))
        if self.multi_output_:
            if not _is_indicator(y):
                raise ValueError(
                    "A target matrix must hold only 0, 1 and NaN (unknown). For classes give one label a row, "
                    "and for real values use zsl.svm.KernelRidge."
                )
            self.classes_ = np.arange(y.shape[1])
            return 2 * y.astype(np.float32) - 1
        y = check_array(column_or_1d(y, warn=True), ensure_2d=False, dtype=None, input_name="y")
        with warnings.catch_warnings():  # one or two rows a class is a proper use
            warnings.filterwarnings("ignore", "The number of unique classes")
            check_classification_targets(y)
        self.classes_, codes = np.unique(y, return_inverse=True)
        outputs = np.arange(len(self.classes_)) if self._is_multiclass() else [1]
        return np.where(codes[:, None] == outputs, np.float32(1), np.float32(-1))

    def _is_multiclass(self) -> bool:
        return not self.multi_output_ and len(self.classes_) != 2

    def _logits(self, scores: np.ndarray) -> np.ndarray:
        return scores

    def _probabilities(self, scores: np.ndarray) -> np.ndarray:
        logits = self._logits(scores)
        if self._is_multiclass():
            return special.softmax(logits, axis=1)
        return special.expit(logits if self.multi_output_ else np.hstack([-logits, logits]))

    def _labels(self, scores: np.ndarray) -> np.ndarray:
        if self.multi_output_:
            return (self._logits(scores) > 0).astype(int)
        return self.classes_[self._probabilities(scores).argmax(axis=1)]


def _is_indicator(y: np.ndarray) -> bool:
    return bool(((y == 0) | (y == 1) | (y != y)).all())


def _check_finite(X: Matrix, first_row: int) -> None:
    if not np.isfinite(X.data if sparse.issparse(X) else X).all():
        values = dense(X)
        row, column = np.argwhere(~np.isfinite(values))[0]
        raise ValueError(
            f"X holds {'NaN' if np.isnan(values[row, column]) else 'infinity'} at row {first_row + row}, column "
            f"{column} (counting from 0). Drop such rows or fill them in, as with SimpleImputer."
        )
