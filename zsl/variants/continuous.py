"""Strengths in place of yes and no: sensors under z that replace the binary detectors.

All three rest on one fact. Kernel ridge regression is linear in its targets, so the regression of anything that is
constant within a class, such as a strength, is a weighted sum of the seen classes' scores.
"""

from __future__ import annotations

from collections.abc import Sequence
from functools import partial
from typing import Any

import numpy as np

from graphs import Network
from zsl.rehearsal import edited, held_out_accuracy, rehearsals
from zsl.task import Task

from .parts import silenced
from .scores import SeenScores
from .sensors import DirectionSensor, GaussianSensor, LinearSensor, shrunk_inverse, unit

RIDGES = np.geomspace(0.003, 10, 15)
SHRINKAGE = 0.5  # of the errors' covariance
UNLIKE = 0.5  # scales the negative weights of an exemplar: which classes it is unlike says less of its looks


def continuous(network: Network, task: Task, classifier: Any = None, keep: bool = False) -> Network:
    """Regress the strengths, and let each class give them a Gaussian with correlated errors.

    Its mean is what the regression is expected to give for the class's description, which is nearer the average
    than the description itself. With ``keep``, the sensor joins the detectors rather than replacing them.
    """
    scores, strengths = SeenScores.of(task, classifier), task.descriptions(task.seen)
    axes, lengths, _ = np.linalg.svd(strengths, full_matrices=False)
    axes = axes[:, lengths > 1e-8 * lengths[0]]  # the regressed strengths, in coordinates without repetition
    means = expected_scores(task, scores.means, network.states("z"))
    precision = axes @ shrunk_inverse(axes.T @ scores.covariance @ axes, SHRINKAGE) @ axes.T
    sensor = GaussianSensor.under_z(network, "strengths", [scores], means=means, precision=precision)
    return (network if keep else silenced(network)).add(sensor)


def exemplars(network: Network, task: Task, classifier: Any = None, keep: bool = False) -> Network:
    """Predict from its description how a class's rows score for the seen classes, and compare by direction.

    A description far from all the seen ones predicts scores near 0, so their length says little of the class.
    """
    scores = SeenScores.of(task, classifier)
    expected = expected_scores(task, unit(scores.means), network.states("z"), UNLIKE)
    length = np.linalg.norm(scores.means, axis=1).mean()  # only examples, averaged in later, are affected by it
    sensor = DirectionSensor.under_z(network, "exemplar", [scores], means=length * unit(expected))
    return (network if keep else silenced(network)).add(sensor)


def eszsl(network: Network, task: Task, ridge: float | None = None) -> Network:
    """Romera-Paredes and Torr (2015): the scores of the seen classes, carried over by ridge regression.

    By default the ridge is the one with the best accuracy on held-out seen classes.
    """
    if ridge is None:
        ridge = task.learn("ridge", lambda _: _best_ridge(task))
    if not ridge > 0:
        raise ValueError(f"The ridge of eszsl must be positive; got {ridge}.")
    scores = SeenScores.of(task)
    means = resemblances(task, network.states("z"), ridge) / scores.scale * len(task.seen) ** 0.5
    return silenced(network).add(LinearSensor.under_z(network, "compatibility", [scores], means=means))


def expected_scores(task: Task, means: np.ndarray, classes: Sequence[Any], unlike: float = 1.0) -> np.ndarray:
    """(classes, scores): a seen class's own mean, and for another the ridge regression of those means."""
    ridge = task.learn("ridge of the means", lambda _: _left_out_ridge(task, means))
    weights = resemblances(task, classes, ridge)
    expected = np.where(weights > 0, weights, unlike * weights) @ means
    own = dict(zip(task.seen, means, strict=True))
    return np.array([own.get(name, predicted) for name, predicted in zip(classes, expected, strict=True)])


def resemblances(task: Task, classes: Sequence[Any], ridge: float) -> np.ndarray:
    """(classes, seen classes): each description as a combination of the seen ones, all at unit length."""
    seen, asked = (unit(task.descriptions(names)) for names in (task.seen, classes))
    return np.linalg.solve(seen @ seen.T + ridge * np.eye(len(seen)), seen @ asked.T).T


def _left_out_ridge(task: Task, means: np.ndarray) -> float:
    """The ridge under which each seen class's mean is best predicted from the others'."""
    seen = unit(task.descriptions(task.seen))
    values, vectors = np.linalg.eigh(seen @ seen.T + 100)  # the constant is an intercept

    def error(ridge: float) -> float:
        inverse = vectors / (values + ridge) @ vectors.T
        return float(((inverse @ means / inverse.diagonal()[:, None]) ** 2).sum())

    return float(min(RIDGES, key=error))


def _best_ridge(task: Task) -> float:
    if not (staged := rehearsals(task)):
        return 1.0
    staged = edited(staged, partial(eszsl, ridge=1.0))  # so that the scores are read once, for every ridge
    return float(max(RIDGES, key=lambda ridge: held_out_accuracy(edited(staged, partial(eszsl, ridge=ridge)))))
