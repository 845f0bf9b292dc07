"""Training classifier CPDs. Those that share a learner are trained in one call if it can take them all."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence
from typing import TYPE_CHECKING, Any

import numpy as np

from graphs.cpds import Classifier
from graphs.cpds.base import frozen
from graphs.cpds.predictors import KernelColumns, Panel
from graphs.errors import listing
from graphs.evidence import UNOBSERVED
from graphs.learning.cases import Cases, frequencies

if TYPE_CHECKING:
    from graphs.network import Network

Progress = Callable[[Sequence[Any]], Iterable[Any]]


def train(
    network: Network, cpds: Sequence[Classifier], x: Any, cases: Cases, smoothing: float, progress: Progress
) -> list[Classifier]:
    """Fit CPDs that share a learner and an input.

    Each setting of a node's discrete parents is a target of its own, learned from the rows that have it. A
    target whose rows all agree needs no model: it reads the base rate.
    """
    learner = cpds[0].learner
    if not hasattr(learner, "fit"):
        raise ValueError(f"{cpds[0].node!r} cannot be learned: its model, {type(learner).__name__}, has no fit.")
    targets, places, fitted = [], [], []
    for cpd in cpds:
        given = network.discrete_parents(cpd)
        if hidden := [node for node in (*given, cpd.node) if node not in cases.positions]:
            raise ValueError(f"To train the classifier of {cpd.node!r}, the data needs {listing(hidden)}.")
        base_rate = frequencies(cases.counts((*given, cpd.node), network) + smoothing * bool(given))
        columns = np.full(base_rate.shape[:-1] if len(cpd.states) == 2 else base_rate.shape, -1)
        settings = cases.cells(given, network)
        for setting, place in enumerate(columns.reshape(base_rate[..., 0].size, -1)):
            labels = np.where(settings == setting, cases.positions[cpd.node], UNOBSERVED)
            present = np.flatnonzero(np.bincount(labels + 1)[1:])
            if len(present) > 1:
                targets.append(labels)
                places.append((place, present))
        fitted.append((cpd, columns, base_rate))

    binary = [i for i, (place, _) in enumerate(places) if len(place) == 1]
    together = binary if _takes_together(learner, [targets[i] for i in binary]) else []
    members, width = [], len(together)
    balance = cases.weights if cases.is_weighted else None
    if together:
        members.append(_fit_together(learner, x, [targets[i] for i in together], balance))
    for column, i in enumerate(together):
        places[i][0][:] = column
    apart = sorted(set(range(len(targets))).difference(together))
    for i in progress(apart) if len(apart) > 1 else apart:
        members.append(_fit_alone(learner, x, targets[i], balance))
        place, present = places[i]
        if len(place) == 1:
            place[:] = width + 1
        else:
            place[present] = width + np.arange(len(present))
        width += len(present)

    model = members[0] if len(members) == 1 else Panel(tuple(members))
    return [
        cpd.changed(model=model, columns=frozen(columns, int), base_rate=frozen(base_rate))
        for cpd, columns, base_rate in fitted
    ]


def _takes_together(learner: Any, targets: list[np.ndarray]) -> bool:
    """Multi-output learners can, unless some labels are unknown and it does not say that it accepts them."""
    from sklearn.utils import get_tags

    if getattr(_last_step(learner)[1], "accepts_unknown_targets", False):
        return True
    complete = all((labels != UNOBSERVED).all() for labels in targets)
    return len(targets) > 1 and complete and get_tags(learner).target_tags.multi_output


def _fit_together(learner: Any, x: Any, targets: list[np.ndarray], balance: np.ndarray | None) -> Any:
    labels = np.column_stack(targets)
    unknown = labels == UNOBSERVED
    return _fit(learner, x, np.where(unknown, np.nan, labels) if unknown.any() else labels, balance)


def _fit_alone(learner: Any, x: Any, labels: np.ndarray, balance: np.ndarray | None) -> Any:
    from sklearn.utils import _safe_indexing, get_tags

    rows = np.flatnonzero(labels != UNOBSERVED)
    if len(rows) == len(labels):
        return _fit(learner, x, labels, balance)
    balance = None if balance is None else balance[rows]
    if get_tags(learner).input_tags.pairwise:
        return KernelColumns(_fit(learner, np.asarray(x)[np.ix_(rows, rows)], labels[rows], balance), rows)
    return _fit(learner, _safe_indexing(x, rows), labels[rows], balance)


def _fit(learner: Any, x: Any, labels: np.ndarray, balance: np.ndarray | None) -> Any:
    """A learner that says it is ``balanced`` gets the rows' weights, to match its output to the base rate."""
    from sklearn.base import clone
    from sklearn.utils.validation import has_fit_parameter

    prefix, last = _last_step(learner)
    wanted = balance is not None and getattr(last, "balanced", False) and has_fit_parameter(last, "balance")
    return clone(learner).fit(x, labels, **({f"{prefix}balance": balance} if wanted else {}))


def _last_step(learner: Any) -> tuple[str, Any]:
    """Of a pipeline, the prefix of its last step's parameters and that step; else the learner itself."""
    return (f"{learner.steps[-1][0]}__", learner.steps[-1][1]) if hasattr(learner, "steps") else ("", learner)
