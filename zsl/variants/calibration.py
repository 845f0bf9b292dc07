"""How sure the network is: of its classifiers, and that a row shows a seen class."""

from __future__ import annotations

from dataclasses import dataclass
from functools import partial

import numpy as np
from scipy.special import softmax

from graphs import Network, Table
from graphs.cpds.classifier import Predicted
from zsl.evaluation.metrics import harmonic_mean, seen_unseen_curve
from zsl.rehearsal import Rehearsal, edited, rehearsals
from zsl.task import Task
from zsl.tempering import WEIGHTS, best_blend

from .parts import fresh, partitioned

MOST_STEPS = 6
MOST_BONUS = 600.0  # in nats; the gate's odds must fit a float


@dataclass(frozen=True, eq=False, repr=False, init=False)
class Gate(Table):
    """p(seen), p(unseen): their ``shares`` of the class prior, with a bonus on the log-odds of "unseen"."""

    shares: np.ndarray
    bonus: float

    @classmethod
    def of(cls, table: Table, bonus: float) -> Gate:
        shares = getattr(table, "shares", table.probs)
        odds = shares * softmax(np.clip(bonus, -MOST_BONUS, MOST_BONUS) * (np.array(table.states) == "unseen"))
        return cls(table.node, odds / odds.sum(), states=table.states).changed(shares=shares, bonus=bonus)


def floored(network: Network, *, floor: float) -> Network:
    """Let no classifier or mixture give a probability under ``floor``."""
    if not 0 <= floor < 0.5:
        raise ValueError(f"The floor must be at least 0 and under 0.5; got {floor}.")
    return network.replace(*(cpd.changed(floor=floor) for cpd in network.cpds if isinstance(cpd, Predicted)))


def tempered(network: Network, *, weight: float) -> Network:
    """Weight all the evidence from x, and any gate that offsets it. Under 1, posteriors grow less sure."""
    gates = [Gate.of(cpd, weight * cpd.bonus) for cpd in network.cpds if isinstance(cpd, Gate)]
    return (network.replace(*gates) if gates else network).temper(weight)


def calibrated(network: Network, task: Task) -> Network:
    """Temper by the weight that gives held-out seen classes the least log-loss.

    One weight is learned for unseen candidates alone, and one for when seen classes compete too.
    """

    def learned(_: object) -> list[float]:
        staged = rehearsals(task)
        return [best_weight(staged, generalized) for generalized in (False, True)]

    has_seen = not set(task.seen).isdisjoint(network.states("z"))
    return tempered(network, weight=task.learn("weights", learned)[has_seen])


def gate(network: Network, task: Task) -> Network:
    """A node "gate" above z, seen or unseen, whose prior offsets the classifiers' liking for the seen classes.

    It is set for the best harmonic mean of the two accuracies on held-out seen classes. The node appears only
    while classes of both kinds are candidates.
    """
    sides = ["seen" if name in task.seen else "unseen" for name in network.states("z")]
    # The liking grows with the training rows, so where the gate is needed now, it is worth rehearsing on them all.
    bonus = task.learn("bonus", lambda _: best_bonus(rehearsals(task, full_size="seen" in sides)))
    if len(set(sides)) < 2:
        return network
    network = partitioned(network, "z", node := fresh(network, "gate"), sides)
    return network.replace(Gate.of(network[node], bonus))


def best_weight(staged: list[Rehearsal], generalized: bool) -> float:
    """Under 0/1 links, tempering scales the log-posteriors and one step finds the weight. Otherwise it takes a few."""
    weight, tried = 1.0, staged
    for _ in range(MOST_STEPS if staged else 0):
        (step,) = best_blend([each.generalized[:2] if generalized else each.zero_shot for each in tried]).weights
        last, weight = weight, float(np.clip(weight * step, *WEIGHTS))
        if abs(weight / last - 1) < 0.05:
            break
        tried = edited(staged, partial(tempered, weight=weight))
    return weight


def best_bonus(staged: list[Rehearsal]) -> float:
    """The log-odds to add to each unseen class: the middle of the range that is within 1% of the best."""
    parts = [each.generalized for each in staged]
    curves = [seen_unseen_curve(*part) for part in parts if not part[2][part[1]].all()]
    if not curves:
        return 0.0
    steps = np.concatenate([curve.bonus[1:] for curve in curves]).clip(-MOST_BONUS, MOST_BONUS)
    grid = np.quantile(steps, np.linspace(0, 1, 500))
    found = [(curve, np.searchsorted(curve.bonus, grid, "right") - 1) for curve in curves]
    seen, unseen = np.mean([(curve.seen[at], curve.unseen[at]) for curve, at in found], axis=0)
    scores = harmonic_mean(seen, unseen)
    good = grid[scores >= 0.99 * scores.max()]
    return float(good[0] + good[-1]) / 2
