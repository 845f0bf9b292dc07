"""Rehearsals: the same model, fitted without some seen classes and tried on them as if they were unseen.

Whatever must be set for classes that have no rows is set here: error rates, tempering, the gate, `auto`'s choices.
"""

from __future__ import annotations

import warnings
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
from scipy.special import log_softmax
from sklearn.base import clone
from sklearn.utils import _safe_indexing, get_tags

from graphs import Network
from zsl.evaluation.metrics import accuracy
from zsl.notes import Note, note
from zsl.progress import track
from zsl.reuse import reused
from zsl.sampling import some_of_each
from zsl.svm import shared_kernels
from zsl.task import Task, Training
from zsl.tempering import LEAST_LOG
from zsl.training import apply_variant, training_rows, variant_steps

ROWS = 6000  # of the training rows take part, so the cost does not grow with the data
LEAST_CLASSES = 4  # two to learn from and two to tell apart
ENOUGH_CLASSES = 30  # held out in all; with fewer seen classes, they are dealt into folds up to three times


@dataclass(frozen=True, eq=False)
class Rehearsal:
    """A network over all the seen classes, trained without ``unseen`` and bound to rows that it never saw.

    Those are the rows of ``unseen`` and a fifth of the others. ``y`` (rows,) names their classes.
    """

    network: Network
    task: Task
    y: np.ndarray
    unseen: tuple[Any, ...]

    @cached_property
    def generalized(self) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """Log-probabilities (rows, classes), each row's true column, and which classes were held out."""
        answer, classes = self.network.query("z"), self.network["z"].states
        truth = self.task.table.select(classes).index(self.y)
        return answer.log_probs, truth, np.isin(classes, self.unseen)

    @cached_property
    def zero_shot(self) -> tuple[np.ndarray, np.ndarray]:
        """Log-probabilities and true columns for the rows of the held-out classes, with only those competing."""
        log_probs, truth, is_unseen = self.generalized
        rows = is_unseen[truth]
        logs = log_softmax(log_probs[rows][:, is_unseen].clip(min=LEAST_LOG), axis=1)
        return logs, (is_unseen.cumsum() - 1)[truth[rows]]


def rehearsals(task: Task, full_size: bool = False) -> list[Rehearsal]:
    """The rehearsals of the network that a variant was given, with the earlier edits made. Call it in ``task.learn``.

    With fewer than four seen classes there are none. On large data they train on a sample of the rows, unless
    ``full_size`` asks for just two that train on all.
    """
    assert task.training is not None
    if task.training.peers is not None:
        return task.training.peers
    return edited(stock_rehearsals(task, task.training, full_size), task.training.earlier)


def edited(staged: list[Rehearsal], variant: Any) -> list[Rehearsal]:
    """The rehearsals under a variant. An edit that wants rehearsals itself gets those that hold out other classes."""

    def step(each: Rehearsal, edit: Any) -> Rehearsal:
        assert each.task.training is not None
        peers = [other for other in staged if set(other.unseen).isdisjoint(each.unseen)]
        task = replace(each.task, learned={}, training=replace(each.task.training, peers=peers))
        return replace(each, network=apply_variant(each.network, edit, task))

    for edit in variant_steps(variant):
        with _quietly():
            staged = reused(lambda: [step(each, edit) for each in staged], same=(staged, edit))  # noqa: B023
    return staged


def held_out_accuracy(staged: Sequence[Rehearsal]) -> float:
    return float(np.mean([accuracy(*each.zero_shot) for each in staged]))


def stock_rehearsals(task: Task, training: Training, full_size: bool = False) -> list[Rehearsal]:
    """The rehearsals of the training's estimator with no variant."""
    if len(task.seen) < LEAST_CLASSES:
        note(
            f"With {len(task.seen)} seen classes none can be held out, which takes {LEAST_CLASSES}. Tempering, the "
            "gate and error rates keep neutral settings, so the probabilities may be too sure."
        )
        return []
    settings = {"table": task.table.select(task.seen), "candidates": "all", "class_priors": None, "engine": "exact"}
    estimator = clone(training.estimator).set_params(variant=None, **settings)
    X, y, is_pairwise = training.X, training.y, get_tags(estimator).input_tags.pairwise
    plan = y, is_pairwise, full_size and len(y) > 1.5 * ROWS

    def staged() -> list[Rehearsal]:
        sample, folds = reused(lambda: _folds(X, *plan), same=(X,), equal=plan)
        is_numeric = isinstance(sample, np.ndarray) and sample.ndim == 2 and sample.dtype.kind in "fiu"
        with _quietly(), shared_kernels(sample if is_numeric else None):
            found = [_staged(estimator, fold) for fold in track(folds, "Holding out seen classes")]
        return [each for each in found if each is not None]

    return reused(staged, same=(X,), equal=(plan, estimator))


@dataclass(frozen=True, eq=False)
class _Fold:
    unseen: tuple[Any, ...]
    X: Any
    y: np.ndarray
    X_test: Any
    y_test: np.ndarray


def _folds(X: Any, y: np.ndarray, is_pairwise: bool, full_size: bool) -> tuple[Any, list[_Fold]]:
    """The rows that all the folds draw on, where their distances are worth sharing; and the folds."""
    rng, classes = np.random.default_rng(0), np.unique(y)
    rows = some_of_each(y, max(ROWS // len(classes), 5), rng)
    spared = rows[some_of_each(y[rows], 0.2, rng)]
    count, folds = int(np.clip(len(classes) // 3, min(len(classes) // 2, 3), 5)), []
    for _ in range(min(-(-ENOUGH_CLASSES // len(classes)), 3)):
        for unseen in np.array_split(rng.permutation(classes), count):
            test = np.union1d(rows[np.isin(y[rows], unseen)], spared)
            train = np.setdiff1d(np.flatnonzero(~np.isin(y, unseen)) if full_size else rows, test)
            parts = [X[np.ix_(part, train)] if is_pairwise else _safe_indexing(X, part) for part in (train, test)]
            folds.append(_Fold(tuple(unseen.tolist()), parts[0], y[train], parts[1], y[test]))
            if full_size and len(folds) == 2:
                return None, folds
    return None if is_pairwise else _safe_indexing(X, rows), folds


def _staged(estimator: Any, fold: _Fold) -> Rehearsal | None:
    if not Task.of(estimator.table, np.unique(fold.y), "all").informative():
        return None
    model = clone(estimator).fit(fold.X, fold.y)
    training = training_rows(model.task_, fold.X, model.task_.table.index(fold.y), model)
    bound = model.network_.bind({"x": fold.X_test})
    return Rehearsal(bound, replace(model.task_, training=training), fold.y_test, fold.unseen)


@contextmanager
def _quietly() -> Iterator[None]:
    """What there is to say of a rehearsal's classes does not hold for the user's."""
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", Note)
        yield
