"""From held-out scores to probabilities: Platt's sigmoid for each output, or its softmax over classes."""

from __future__ import annotations

import numpy as np
from scipy import optimize, special

# A weak prior, for outputs with too few held-out examples to speak for themselves.
SLOPE, SLOPE_SPREAD = 3.0, 3.0
LEAST_SLOPE = 0.01  # a higher score never means a lower probability


def fit_sigmoids(scores: np.ndarray, labels: np.ndarray, weights: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Slopes and offsets (outputs,) of p = σ(slope × score + offset), by Newton's method on all outputs at once.

    The arguments are (rows, outputs). Labels are Booleans, and a weight of 0 leaves a cell out.
    """
    positives, negatives = (weights * labels).sum(axis=0), (weights * ~labels).sum(axis=0)
    aims = np.where(labels, (positives + 1) / (positives + 2), 1 / (negatives + 2))  # Platt's softened labels
    # With examples of one label only, nothing can be learned: the sigmoid stays centred on the boundary.
    weights = weights * ((positives > 0) & (negatives > 0))

    def loss(slope: np.ndarray, offset: np.ndarray) -> np.ndarray:
        logits = slope * scores + offset
        misfit = (weights * (np.logaddexp(0, logits) - aims * logits)).sum(axis=0)
        return misfit + ((slope - SLOPE) ** 2 + offset**2 / 4) / (2 * SLOPE_SPREAD**2)

    slope, offset = np.ones(scores.shape[1]), np.zeros(scores.shape[1])
    current = loss(slope, offset)
    for _ in range(100):
        p = special.expit(slope * scores + offset)
        error, curve = weights * (p - aims), weights * p * (1 - p)
        g_slope = (error * scores).sum(axis=0) + (slope - SLOPE) / SLOPE_SPREAD**2
        g_offset = error.sum(axis=0) + offset / (4 * SLOPE_SPREAD**2)
        h_slope = (curve * scores**2).sum(axis=0) + 1 / SLOPE_SPREAD**2
        h_both, h_offset = (curve * scores).sum(axis=0), curve.sum(axis=0) + 1 / (4 * SLOPE_SPREAD**2)
        d_slope = (h_both * g_offset - h_offset * g_slope) / (h_slope * h_offset - h_both**2)
        d_slope = np.maximum(d_slope, LEAST_SLOPE - slope)
        d_offset = -(g_offset + h_both * d_slope) / h_offset
        if (abs(g_slope * d_slope + g_offset * d_offset) < 1e-8).all():
            break
        length = np.ones_like(slope)
        while (
            is_worse := (trial := loss(slope + length * d_slope, offset + length * d_offset)) > current + 1e-9
        ).any():
            length[is_worse] /= 2
        slope, offset, current = slope + length * d_slope, offset + length * d_offset, trial
    return slope, offset


def fit_softmax(scores: np.ndarray, classes: np.ndarray, weights: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """One slope, repeated, and an offset for each class, of p = softmax(slope × scores + offsets).

    Scores are (rows, classes); ``classes`` and ``weights`` are each row's.
    """
    count = scores.shape[1]
    doubt = 1 / (weights.sum() + 2)  # Platt's softening, spread over the classes
    aim = weights @ ((1 - doubt) * scores[np.arange(len(scores)), classes] + doubt * scores.mean(axis=1))
    totals = (1 - doubt) * np.bincount(classes, weights, count) + doubt * weights.sum() / count
    # A class with no held-out row keeps the offset 0, or it would be learned never to occur.
    is_free = np.bincount(classes, minlength=count) > 0

    def loss(parameters: np.ndarray) -> tuple[float, np.ndarray]:
        slope, offsets, surprise = np.exp(parameters[0]), parameters[1:] * is_free, parameters[0] - np.log(SLOPE)
        logits = slope * scores + offsets
        tops = logits.max(axis=1, keepdims=True)
        p = np.exp(logits - tops)
        sums = p.sum(axis=1)
        p *= (weights / sums)[:, None]
        misfit = weights @ (np.log(sums) + tops[:, 0]) - slope * aim - totals @ offsets
        gradient = np.r_[slope * (np.vdot(p, scores) - aim) + surprise, (p.sum(axis=0) - totals + offsets) * is_free]
        return misfit + (surprise**2 + offsets @ offsets) / 2, gradient

    bounds = [np.log([LEAST_SLOPE, 1e5]), *[(None, None)] * count]
    start = np.r_[np.log(SLOPE), np.zeros(count)]
    found = optimize.minimize(loss, start, jac=True, bounds=bounds, options={"ftol": 1e-7}).x
    return np.full(count, np.exp(found[0])), found[1:]
