"""How ``Auto`` chooses: every graph is rehearsed on held-out seen classes, and the least log-loss wins."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np
from scipy.sparse import issparse
from sklearn.base import clone

from graphs import Network
from zsl.classifiers import CLASSIFIERS
from zsl.estimators import DAP, IAP, AttributeClassifier
from zsl.notes import note
from zsl.progress import track
from zsl.rehearsal import ROWS, Rehearsal, edited, stock_rehearsals
from zsl.table import AttributeTable
from zsl.task import Task, Training
from zsl.tempering import Blend, best_blend
from zsl.variants import continuous, exemplars

LAYOUTS = {"dap": DAP, "iap": IAP}
SENSORS = {"exemplars": exemplars, "continuous": continuous}
FLOORS = (0.001, 0.05)
LEAST_TO_CHOOSE = 7  # seen classes; with fewer, choosing fits the noise of a few two-class trials
FEW_COLUMNS = 200  # up to which naive Bayes is tried too
MARGIN = 0.02  # the share of the log-loss that a second branch must save on large data, where it doubles the cost


@dataclass(frozen=True, eq=False)
class Choice:
    """One of Figure 2's networks with its edits, whose detectors a sensor may join or, at weight 0, replace.

    ``log_loss`` and ``accuracy`` are on the held-out seen classes, and NaN if there were too few to hold out.
    """

    layout: str
    classifier_name: str
    classifier: Any
    variant: str = ""
    weight: float = 1.0
    sensor: Choice | None = None  # its variant is one of SENSORS
    log_loss: float = np.nan
    accuracy: float = np.nan

    def estimator(self, table: AttributeTable) -> AttributeClassifier:
        return LAYOUTS[self.layout](table, clone(self.classifier))

    def edits(self) -> list[Any]:
        beside = [] if self.sensor is None else [partial(_with_sensor, choice=self.sensor)]
        return [self.variant or None, f"tempered={self.weight!r}", *beside]

    @property
    def graph(self) -> str:
        """In the words of ``zsl evaluate``."""
        own = f"{'+'.join(filter(None, (self.layout, self.variant)))}+tempered={self.weight:.2g}"
        own = f"{own} with {self.classifier_name}"
        return own if self.sensor is None else f"{own}, beside {self.sensor.graph.removeprefix('iap+')}"

    def __str__(self) -> str:
        return self.graph + f" ({self.accuracy:.1%} on held-out seen classes)" * bool(self.accuracy >= 0)


@dataclass(frozen=True, eq=False)
class _Trial:
    choice: Choice
    staged: list[Rehearsal]  # before tempering


def choose(
    task: Task, training: Training, given: Sequence[Any], blocks: Any, seed: int
) -> tuple[Choice, tuple[Choice, ...]]:
    """The best choice, and all that were tried."""
    options = list(_options(task, _classifiers(training.X, given, blocks, seed)))
    if len(task.seen) < LEAST_TO_CHOOSE:
        note(
            f"With {len(task.seen)} seen classes, holding some out says too little to choose by, which takes "
            f"{LEAST_TO_CHOOSE}. auto uses {options[0].graph}, whose probabilities are only a rough guide."
        )
        return options[0], ()
    trials = []
    for choice in track(options, "Trying graphs"):
        stock = stock_rehearsals(task, replace(training, estimator=choice.estimator(task.table)))
        if not stock:
            return options[0], ()
        staged = edited(stock, choice.variant or None)
        trials.append(_Trial(_scored(choice, _blended(staged)), staged))

    trials.sort(key=lambda trial: trial.choice.log_loss)
    sensor, detectors = (next(t for t in trials if (t.choice.variant in SENSORS) == kind) for kind in (True, False))
    blend = _blended(detectors.staged, sensor.staged)
    both = replace(_scored(detectors.choice, blend), sensor=replace(sensor.choice, weight=blend.weights[1]))
    best, margin = trials[0].choice, MARGIN if len(training.y) > ROWS else MARGIN / 10
    return both if both.log_loss < (1 - margin) * best.log_loss else best, (*(t.choice for t in trials), both)


def _scored(choice: Choice, blend: Blend) -> Choice:
    return replace(choice, weight=blend.weights[0], log_loss=blend.log_loss, accuracy=blend.accuracy)


def _classifiers(X: Any, given: Sequence[Any], blocks: Any, seed: int) -> dict[str, Any]:
    if given:
        return {f"{type(each).__name__}{f' {at}' * (len(given) > 1)}": each for at, each in enumerate(given, 1)}
    is_table = X.shape[-1] <= FEW_COLUMNS and not issparse(X)
    return {name: CLASSIFIERS[name](blocks, seed) for name in ["svm", *["naive-bayes"] * is_table]}


def _options(task: Task, classifiers: dict[str, Any]) -> Iterator[Choice]:
    """The first is the one to take on trust."""
    edits = ["", *["+soft"] * (task.table.scale is not None)]
    for name, classifier in classifiers.items():
        yield from (Choice("iap", name, classifier, sensor) for sensor in SENSORS)
        for layout in LAYOUTS:
            yield from (Choice(layout, name, classifier, f"floor={floor}{edit}") for floor in FLOORS for edit in edits)


def _blended(*branches: list[Rehearsal]) -> Blend:
    """Tempering a branch scales its log-posteriors: exactly so under 0/1 links, and nearly enough to rank the rest."""
    return best_blend(*([each.zero_shot for each in staged] for staged in branches))


def _with_sensor(network: Network, task: Task, *, choice: Choice) -> Network:
    joined = SENSORS[choice.variant](network, task, choice.classifier, keep=True)
    return joined.temper(choice.weight, set(joined).difference(network))
