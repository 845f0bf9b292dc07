"""Platt scaling: p = σ(slope × score + offset), fitted to scores of rows that the SVM did not train on."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from zsl.compiled import compiled, in_threads, spans

from .held_out import HeldOut

LEAST_SLOPE = 0.01  # a higher score never means a lower probability


@dataclass(frozen=True, eq=False)
class _Evidence:
    """What the held-out rows say of one output, whose log-odds are slope × x + ``base`` + level."""

    centre: float  # the mean target
    base: float  # the log-odds of the base rate
    x: np.ndarray  # scores − centre; empty if they cannot be trusted
    labels: np.ndarray
    weights: np.ndarray

    def guess(self) -> float:
        """The slope that gives the SVM's boundary the probability ½."""
        return self.base / self.centre if self.centre else 2.0


def fit_sigmoids(
    held: HeldOut, targets: np.ndarray, weights: np.ndarray, are_alike: bool
) -> tuple[np.ndarray, np.ndarray]:
    """Slopes and offsets (outputs,), given every training row's targets (±1 or NaN) and weight.

    Outputs that ``are_alike``, as classes against the rest are, share one sigmoid unless they have the rows to
    tell theirs apart.
    """
    positives, negatives = (targets > 0).sum(axis=0), (targets < 0).sum(axis=0)
    slopes, offsets = np.zeros(len(positives)), np.log((positives + 1) / (negatives + 1))
    varying = np.flatnonzero(positives * negatives)
    evidence = [_evidence(held, targets[:, m], held.scores[:, m], weights) for m in varying]
    usable = [each for each in evidence if len(each.x)]
    shared = _fit(usable, usable[0].guess(), 0.0) if are_alike and usable else None

    def fit(span: slice) -> None:
        for m, each in zip(varying[span], evidence[span], strict=True):
            slope, level = _fit([each], *shared, (shared[0] / 8, 0.25)) if shared else _fit([each], each.guess(), 0.0)
            slopes[m], offsets[m] = slope, each.base + level - slope * each.centre

    in_threads(fit, spans(len(varying), 2**16 // (len(held.rows) + 1)))
    return slopes, offsets


def _evidence(held: HeldOut, targets: np.ndarray, scores: np.ndarray, weights: np.ndarray) -> _Evidence:
    known = ~np.isnan(targets)
    centre = float(np.average(targets[known], weights=weights[known]))
    is_used = known[held.rows] & np.isfinite(scores)
    # A label's only example was scored by an SVM that had seen none, which says nothing of the final one.
    is_used &= len(np.unique(targets[held.rows[is_used]])) == 2 and min((targets > 0).sum(), (targets < 0).sum()) > 1
    rows, x = held.rows[is_used], scores[is_used].astype(float) - centre
    if held.one_at_a_time:  # leaving a row out tilts the others' mean against it, which would hide a weak signal
        x += (targets[rows] - targets[known].mean()) / (known.sum() - 1)
    return _Evidence(centre, 2 * np.arctanh(centre), x, targets[rows] > 0, weights[rows])


def _fit(
    evidence: list[_Evidence], slope: float, level: float, spread: tuple[float, float] | None = None
) -> tuple[float, float]:
    """The most probable slope and level, under a normal prior around those given; by default a weak one."""
    x, labels, weights = (
        np.concatenate(parts) for parts in zip(*((e.x, e.labels, e.weights) for e in evidence), strict=True)
    )
    if not len(x):
        return slope, level
    base = np.repeat([each.base for each in evidence], [len(each.x) for each in evidence])
    aims = np.where(labels, (labels.sum() + 1) / (labels.sum() + 2), 1 / ((~labels).sum() + 2))  # Platt's
    precision = np.array(spread or (4 / np.clip(x.std(), 1e-3, 1), 6.0)) ** -2.0
    return _newton(x, base, aims, weights, np.array([slope, level]), precision)


@compiled()
def _newton(
    x: np.ndarray, base: np.ndarray, aims: np.ndarray, weights: np.ndarray, start: np.ndarray, precision: np.ndarray
) -> tuple[float, float]:
    point, step, best = start, np.zeros(2), np.inf
    for _ in range(200):
        trial = point + step
        gradient = precision * (trial - start)
        loss, xx, x1, ones = (gradient * (trial - start)).sum() / 2, precision[0], 0.0, precision[1]
        for i in range(len(x)):
            logit = trial[0] * x[i] + base[i] + trial[1]
            small = np.exp(-abs(logit))
            p = (1 if logit > 0 else small) / (1 + small)
            error, curve = weights[i] * (p - aims[i]), weights[i] * p * (1 - p)
            loss += weights[i] * (np.log(1 + small) + max(logit, 0) - aims[i] * logit)
            gradient[0], gradient[1] = gradient[0] + error * x[i], gradient[1] + error
            xx, x1, ones = xx + curve * x[i] ** 2, x1 + curve * x[i], ones + curve
        if loss > best:
            step = step / 2
            continue
        point, best = trial, loss
        change = max((x1 * gradient[1] - ones * gradient[0]) / (xx * ones - x1**2), LEAST_SLOPE - point[0])
        step = np.array([change, -(gradient[1] + x1 * change) / ones])
        if abs((gradient * step).sum()) < 1e-7:
            break
    return point[0], point[1]
