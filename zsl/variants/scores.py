"""A row's scores for the seen classes, which are what the continuous variants read."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

import numpy as np
from sklearn.base import clone
from sklearn.utils import _safe_indexing, get_tags

from zsl.estimators import IAP
from zsl.evaluation.metrics import class_weights
from zsl.rehearsal import ROWS
from zsl.reuse import reused
from zsl.sampling import some_of_each
from zsl.task import Task, Training

from .parts import sibling


@dataclass(frozen=True, eq=False)
class SeenScores:
    """A row's score for each seen class: an SVM's margins, or another classifier's probabilities.

    ``means`` (seen classes, scores) and the ``covariance`` around them are those of rows that the classifier did
    not train on. Scores are centred on the mean class, and scaled by the root of each class's share of the rows,
    with which their noise grows.
    """

    classifier: Any
    centre: np.ndarray
    scale: np.ndarray
    means: np.ndarray
    covariance: np.ndarray

    @classmethod
    def of(cls, task: Task, classifier: Any = None) -> SeenScores:
        """By default with the estimator's kind of classifier. IAP's own is used, if it is fitted already."""

        def learned(training: Training) -> SeenScores:
            fitted = sibling(task, training, IAP, classifier)["y"].classifier.model
            return reused(lambda: cls._measured(fitted, task, training), same=(fitted,), equal="scores")

        return task.learn("the seen classes' scores", learned)

    @classmethod
    def _measured(cls, fitted: Any, task: Task, training: Training) -> SeenScores:
        classes = task.table.select(task.seen).index(training.y)
        rows, scores = _held_out(fitted, training.X, classes)
        counts = np.bincount(classes[rows], minlength=len(task.seen))
        if len(absent := np.flatnonzero(counts[classes] == 0)):  # a class too small to have a row held out
            rows, scores = np.r_[rows, absent], np.r_[scores, _scores(fitted, _safe_indexing(training.X, absent))]
        own, weights = classes[rows], class_weights(classes[rows])
        scale = (np.bincount(classes) * len(task.seen) / len(classes)) ** -0.5
        scores = scores * scale
        means = (own == np.arange(len(task.seen))[:, None]) * weights @ scores * len(task.seen)
        errors = scores - means[own]
        return cls(fitted, means.mean(0), scale, means - means.mean(0), errors.T * weights @ errors)

    def readings(self, x: Any) -> np.ndarray:
        return _scores(self.classifier, x) * self.scale - self.centre


def _scores(classifier: Any, x: Any) -> np.ndarray:
    """(rows, seen classes), from −1 for another class to about 1 for the row's own."""
    return _both_sides(classifier.margins(x)) if hasattr(classifier, "margins") else 2 * classifier.predict_proba(x) - 1


def _both_sides(margins: np.ndarray) -> np.ndarray:
    return np.hstack([-margins, margins]) if margins.shape[1] == 1 else margins


def _held_out(fitted: Any, X: Any, classes: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Some training rows, and their scores from a classifier that did not train on them."""
    if hasattr(fitted, "held_out_"):
        rows, scores = fitted.held_out_.rows, _both_sides(fitted.held_out_.scores)
        is_fair = np.isfinite(scores).all(1) & (np.bincount(classes)[classes[rows]] > 1)
        return rows[is_fair], scores[is_fair]
    rng = np.random.default_rng(0)
    sample = some_of_each(classes, max(ROWS // (classes.max() + 1), 5), rng)
    rows = sample[some_of_each(classes[sample], 0.3, rng)]
    if not len(rows):
        return rows, np.empty((0, classes.max() + 1))
    rest = np.setdiff1d(sample, rows)
    is_pairwise = get_tags(fitted).input_tags.pairwise
    train, test = (X[np.ix_(part, rest)] if is_pairwise else _safe_indexing(X, part) for part in (rest, rows))
    return rows, _scores(clone(fitted).fit(train, classes[rest]), test)
