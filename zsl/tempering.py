"""The weights on log-probabilities that give the least log-loss."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy.optimize import minimize
from scipy.special import log_softmax

from zsl.evaluation.metrics import accuracy, class_weights

WEIGHTS = (1e-3, 1e3)
LEAST_LOG = -1e6  # stands for a class that is ruled out

Predicted = tuple[np.ndarray, np.ndarray]  # log-probabilities (rows, classes), and each row's true column


@dataclass(frozen=True)
class Blend:
    """A weight for each branch, and the scores of their weighted sum, in which each class counts alike."""

    weights: list[float]
    log_loss: float
    accuracy: float


def best_blend(*branches: Sequence[Predicted]) -> Blend:
    """Each branch has predicted the same folds. The loss is convex in the weights.

    A fold's labels are softened by one row's worth, as Platt's are, so that a few rows that happen all to be right
    do not ask for certainty.
    """
    folds = []
    for own in zip(*branches, strict=True):
        logs, truth = np.stack([each[0] for each in own], -1).clip(min=LEAST_LOG), own[0][1]
        doubt = 1 / (len(own[0][1]) * len(branches[0]) + 2)
        aims = (1 - doubt) * logs[np.arange(len(truth)), truth] + doubt * logs.mean(1)  # (rows, branches)
        folds.append((logs, class_weights(truth), class_weights(truth) @ aims, truth))

    def loss(weights: np.ndarray) -> tuple[float, np.ndarray]:
        total, slope = 0.0, np.zeros(len(weights))
        for logs, shares, aim, _ in folds:
            scores = logs @ weights
            blend = log_softmax(scores, axis=1)
            total += shares @ (scores[:, 0] - blend[:, 0]) - aim @ weights
            slope += np.tensordot(np.exp(blend) * shares[:, None], logs) - aim
        return total / len(folds), slope / len(folds)

    found = minimize(loss, np.full(len(branches), 0.5), jac=True, bounds=[WEIGHTS] * len(branches), tol=1e-6)
    share = np.mean([accuracy(logs @ found.x, truth) for logs, *_, truth in folds])
    return Blend(found.x.tolist(), float(found.fun), float(share))
