"""One prediction in a reader's terms: what each attribute added, what was detected, and what the classes have."""

from __future__ import annotations

import warnings
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Any

import networkx as nx
import numpy as np
from sklearn.utils import _safe_indexing

from graphs import Network, Sensor, Signature
from zsl.notes import Note
from zsl.table.names import CATEGORY, Name

MOST_STEPS = 600  # descriptions between two classes that are tried
NEGLIGIBLE = 0.005  # log-odds that would print as 0.00


@dataclass(frozen=True)
class Reason:
    """What one attribute or sensor adds to the log-odds.

    Attributes
    ----------
    detected
        The probability of the attribute from the input alone, before any class's description refines it.
    expected
        Its probability under the explained class, then under its rival. NaN stands for "does not apply".
    """

    part: str
    log_odds: float
    detected: float = np.nan
    expected: tuple[float, float] = (np.nan, np.nan)

    @property
    def phrase(self) -> str:
        """The part as the explained class has it: "stripes", or beside a rival with more, "less" or "not stripes"."""
        if not self.expected[0] < self.expected[1]:
            return self.part
        column, colon, last = self.part.rpartition(CATEGORY)
        return f"{column}{colon}{'less' if self.expected[0] else 'not'} {last}"


@dataclass(frozen=True)
class Reasons:
    """Why ``state`` rather than ``against``, in one row. The parts, strongest first, and ``prior`` sum to the odds.

    ``remainder`` is what the parts do only together; it is 0 where they are independent given the class.
    """

    state: Name
    against: Name
    probabilities: tuple[float, float]
    log_odds: float
    prior: float
    remainder: float
    parts: tuple[Reason, ...]

    def strongest(self, count: int) -> list[Reason]:
        """So many parts, then lines for all else that counts, so that the list still sums to the log-odds."""
        shown, rest = list(self.parts[:count]), self.parts[count:]
        others = [
            Reason(f"({len(rest)} more)", sum(each.log_odds for each in rest)),
            Reason("(prior)", self.prior),
            Reason("(remainder)", self.remainder),
        ]
        return shown + [each for each in others if abs(each.log_odds) >= NEGLIGIBLE]


def explain(model: Any, X: Any, state: Any = None, against: Any = None) -> list[Reasons]:
    """For each row, why a fitted estimator says ``state`` rather than ``against``: by default, the two likeliest.

    A sensor under z weighs a whole description at once. It is told by attribute all the same: the rival's description
    is turned into the class's an entry at a time, in several orders, and each attribute gets its mean gain. The
    remainder is then what a seen class's own training rows add to its description.
    """
    network = model.network_
    found = reasons(network.bind({"x": X}), "z", state, against)
    has_sensor = any(isinstance(network[child], Sensor) for child in network.graph["z"])
    if has_sensor and hasattr(model, "with_classes"):
        with suppress(ValueError):  # a model that cannot take new classes is explained by its sensors
            return [_by_description(model, _safe_indexing(X, [row]), why) for row, why in enumerate(found)]
    return found


def reasons(bound: Network, node: str = "z", state: Any = None, against: Any = None) -> list[Reasons]:
    """For each row of a bound network, why ``state`` rather than ``against``: by default, the two likeliest."""
    found, posterior = bound.explain(node, state, against), bound.query(node)
    links = {part: link for part in found.parts if (link := _link(bound, node, part)) is not None}
    detected = _detected(bound, node, list(links))
    explained = []
    for row, pair in enumerate(zip(found.state.tolist(), found.against.tolist(), strict=True)):
        columns = [posterior.states.index(each) for each in pair]
        parts = [
            Reason(
                part,
                amount,
                float(detected[part][row]) if part in detected else np.nan,
                tuple(links[part][columns].tolist()),
            )
            if part in links
            else Reason(part, amount)
            for part, amount in zip(found.parts, found.contributions[row].tolist(), strict=True)
            if abs(amount) > 1e-9
        ]
        log_odds, prior, remainder = (float(each[row]) for each in (found.log_odds, found.prior, found.remainder))
        probabilities = tuple(posterior.probs[row, columns].tolist())
        explained.append(Reasons(*pair, probabilities, log_odds, prior, remainder, _ranked(parts)))
    return explained


def _by_description(model: Any, x: Any, why: Reasons) -> Reasons:
    """Shapley values, from one query in which the steps of some paths between the two descriptions compete too."""
    table = model.task_.table
    own, rival = table.index([why.state, why.against])
    strengths = table.strengths[[own, rival]]
    differing = np.flatnonzero(np.nan_to_num(strengths[0], nan=2) != np.nan_to_num(strengths[1], nan=2))
    if not (count := len(differing)):
        return why
    turns = np.random.default_rng(0).random((max(MOST_STEPS // 2 // count, 1), count)).argsort(1)
    turns = np.vstack([turns, count - 1 - turns])  # (paths, differing): when each entry changes; each path both ways
    changed = np.zeros((len(turns), count + 1, len(table.attributes)), bool)
    changed[..., differing] = turns[:, None] < np.arange(count + 1)[:, None]
    steps, places = np.unique(changed.reshape(-1, changed.shape[-1]), axis=0, return_inverse=True)

    cells = (np.where(steps, each[own], each[rival]) for each in (table.values, table.strengths, table.numbers))
    names = tuple(f"(step {at})" for at in range(len(steps)))
    with warnings.catch_warnings(action="ignore", category=Note):  # such as that these candidates tie
        trial = model.with_classes(table.from_parts(names, table.attributes, *cells, table.scale))
    logs = trial.predict_log_proba(x)[0, trial.task_.table.select(trial.classes_).index(names)]
    gains = np.take_along_axis(np.diff(logs[places].reshape(len(turns), -1)), turns, 1).mean(0)
    detected = model.predict_attributes(x)[0].tolist()
    parts = [
        Reason(table.attributes[column], gain, detected[column], tuple(strengths[:, column].tolist()))
        for column, gain in zip(differing, gains.tolist(), strict=True)
    ]
    return replace(why, remainder=why.log_odds - why.prior - float(gains.sum()), parts=_ranked(parts))


def _ranked(parts: list[Reason]) -> tuple[Reason, ...]:
    return tuple(sorted(parts, key=lambda each: -abs(each.log_odds)))


def _link(network: Network, node: str, part: str) -> np.ndarray | None:
    """(states,) of p(part | state), for a binary attribute of a signature or a binary child with a table."""
    if isinstance(network[node], Signature) and part in network[node].links:
        link = network[node].links[part]
    else:
        link = getattr(network[part], "probs", None) if network[part].parents == (node,) else None
    return link[:, 1] if link is not None and link.shape[1] == 2 else None


def _detected(bound: Network, node: str, parts: list[str]) -> dict[str, np.ndarray]:
    """Each attribute's belief with the class removed. A child of the class has no belief without it."""
    if not (above := [part for part in parts if part in bound[node].parents]):
        return {}
    bare = bound.remove(node, *nx.descendants(bound.graph, node))
    return {part: belief.probs[:, 1] for part, belief in bare.marginals(above).items()}
