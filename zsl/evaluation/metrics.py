"""Scores of predictions. ``log_probs`` is (rows, classes), and ``truth`` (rows,) is each row's column in it."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
from scipy.stats import rankdata

BINS = 15


def class_means(values: np.ndarray, truth: np.ndarray, classes: int) -> np.ndarray:
    """(classes,) of the mean of ``values`` (rows,) in each class; NaN for a class with no row."""
    counts = np.bincount(truth, minlength=classes)
    return np.bincount(truth, values, classes) / np.where(counts, counts, np.nan)


def class_weights(truth: np.ndarray) -> np.ndarray:
    """(rows,) that sum to one, under which each class counts alike."""
    counts = np.bincount(truth)
    return 1 / counts[truth] / np.count_nonzero(counts)


def per_class_accuracy(log_probs: np.ndarray, truth: np.ndarray, k: int = 1) -> np.ndarray:
    """(classes,) of the share of rows whose class is among the ``k`` most probable. Tied classes share the credit."""
    own = log_probs[np.arange(len(truth)), truth, None]
    ahead, tied = (log_probs > own).sum(1), (log_probs == own).sum(1)  # a NaN does not even tie with itself
    return class_means(np.clip(k - ahead, 0, tied) / tied.clip(min=1), truth, log_probs.shape[1])


def accuracy(log_probs: np.ndarray, truth: np.ndarray, k: int = 1) -> float:
    """Top-k accuracy, as the mean over the classes that have rows."""
    return float(np.nanmean(per_class_accuracy(log_probs, truth, k)))


def confusion(log_probs: np.ndarray, truth: np.ndarray) -> np.ndarray:
    """(true class, predicted class) of counts."""
    classes = log_probs.shape[1]
    return np.bincount(truth * classes + log_probs.argmax(1), minlength=classes**2).reshape(classes, classes)


def log_loss(log_probs: np.ndarray, truth: np.ndarray) -> float:
    """The mean of −log p(true class) over the rows, in nats."""
    return float(-log_probs[np.arange(len(truth)), truth].mean())


@dataclass(frozen=True, eq=False)
class Reliability:
    """For each bin of the top label's probability: its rows, their mean probability, and the share that are right."""

    rows: np.ndarray
    confidence: np.ndarray
    accuracy: np.ndarray


def reliability(log_probs: np.ndarray, truth: np.ndarray, bins: int = BINS) -> Reliability:
    confidence, is_right = np.exp(log_probs.max(1)), log_probs.argmax(1) == truth
    place = np.clip(np.ceil(confidence * bins).astype(int) - 1, 0, bins - 1)
    means = (class_means(values, place, bins) for values in (confidence, is_right))
    return Reliability(np.bincount(place, minlength=bins), *means)


def calibration_error(log_probs: np.ndarray, truth: np.ndarray, bins: int = BINS) -> float:
    """The expected calibration error of the top label, over bins of equal width."""
    found = reliability(log_probs, truth, bins)
    return float(np.nansum(found.rows * abs(found.confidence - found.accuracy)) / len(truth))


def auc(scores: np.ndarray, labels: np.ndarray) -> np.ndarray:
    """The area under each column's ROC curve. Both are (rows, columns); labels are 0, 1, or NaN for unknown.

    It is NaN for a column whose known labels are all the same.
    """
    known = ~np.isnan(labels + scores)
    ranks = rankdata(np.where(known, scores, np.inf), axis=0)  # unknown rows rank last, and so shift no other
    is_positive = known & (labels == 1)
    positives = is_positive.sum(0)
    pairs = positives * (known.sum(0) - positives)
    return ((ranks * is_positive).sum(0) - positives * (positives + 1) / 2) / np.where(pairs, pairs, np.nan)


def roc(log_probs: np.ndarray, truth: np.ndarray, column: int) -> tuple[np.ndarray, np.ndarray]:
    """False-alarm rates and hit rates of one class against the rest, with the rows ranked by its probability."""
    from sklearn.metrics import roc_curve

    return roc_curve(truth == column, np.nan_to_num(log_probs[:, column]))[:2]


def harmonic_mean(seen: np.ndarray | float, unseen: np.ndarray | float) -> np.ndarray:
    return 2 * seen * unseen / np.maximum(seen + unseen, 1e-300)


@dataclass(frozen=True, eq=False)
class SeenUnseenCurve:
    """Both accuracies as a growing ``bonus`` is added to the unseen classes' log-probabilities (Chao et al., 2016).

    Entry i holds for a bonus just above ``bonus[i]``; the first is −∞.
    """

    bonus: np.ndarray
    seen: np.ndarray
    unseen: np.ndarray

    @property
    def area(self) -> float:
        return float(np.trapezoid(self.seen, self.unseen))


def seen_unseen_curve(log_probs: np.ndarray, truth: np.ndarray, is_unseen: np.ndarray) -> SeenUnseenCurve:
    """``is_unseen`` is (classes,). Exact: each row changes sides once, at the gap between its two best classes."""
    sides = [np.flatnonzero(~is_unseen), np.flatnonzero(is_unseen)]
    gains = []
    for side in sides:
        is_own = np.isin(truth, side)
        gain = np.zeros(len(truth))
        gain[is_own] = class_weights(truth[is_own])
        gains.append(gain * (side[log_probs[:, side].argmax(1)] == truth))
    gaps = log_probs[:, sides[0]].max(1) - log_probs[:, sides[1]].max(1)
    bonus, step = np.unique(gaps, return_inverse=True)
    lost, won = (np.r_[0, np.bincount(step, gain).cumsum()] for gain in gains)
    return SeenUnseenCurve(np.r_[-np.inf, bonus], lost[-1] - lost, won)
