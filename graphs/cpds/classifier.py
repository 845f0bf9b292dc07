"""CPDs that turn an input into probabilities for their node, row by row."""

from __future__ import annotations

import math
from abc import abstractmethod
from collections.abc import Hashable, Iterable, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, Self

import numpy as np
from numpy.typing import ArrayLike

from graphs.cpds.base import CPD, States, as_distributions, as_names, as_states, by_name, frozen, with_complement
from graphs.cpds.labels import parent_states, remember_parent_states
from graphs.cpds.predictors import Outputs, Precomputed
from graphs.cpds.table import Table, labelled
from graphs.errors import listing
from graphs.factor import Factor
from graphs.potential import Potential, log, log_sum

if TYPE_CHECKING:
    import pandas as pd

    from graphs.network import Network

FLOOR = 1e-15


def with_floor(probs: np.ndarray, floor: float) -> np.ndarray:
    """Raise probabilities, shaped (..., states, rows), to the floor."""
    if probs.shape[-2] == 2:
        return probs.clip(floor, 1 - floor)
    probs = np.maximum(probs, floor)
    return probs / probs.sum(-2, keepdims=True)


class Predicted(CPD):
    """What classifiers and mixtures share: a floor under their output, and a weight on its evidence."""

    floor: float
    weight: float

    @abstractmethod
    def predicted(self, network: Network, floor: float) -> np.ndarray:
        """The output under a floor, shaped (*states of each discrete parent, states, rows)."""

    @abstractmethod
    def resting(self, network: Network) -> np.ndarray | None:
        """The base rate, shaped (*states of each discrete parent, states), if it is known."""

    def factors(self, network: Network) -> Iterable[Factor]:
        probs = self.predicted(network, self.floor)
        if self.weight == 1:
            potential = Potential(probs, 1 - math.log(self.floor)) if self.floor else Potential.of(probs)
        else:
            base = with_floor(self._base(network)[..., None], max(self.floor, 1e-300))
            logs = np.log(base) + (self.weight * log(probs / base) if self.weight else np.zeros_like(probs))
            potential = Potential(logs - log_sum(logs, -2)[..., None, :]).tightened()
        return [Factor((*network.discrete_parents(self), self.node), potential, self.node)]

    def at_rest(self, network: Network) -> CPD:
        base = self._base(network)
        probs = with_floor(base[..., None], self.floor)[..., 0] * (base > 0)  # what never happened stays impossible
        return Table(self.node, probs / probs.sum(-1, keepdims=True), network.discrete_parents(self), self.states)

    def tempered(self, weight: float) -> Self:
        return self.changed(weight=self.weight * weight)

    def _base(self, network: Network) -> np.ndarray:
        if (base := self.resting(network)) is None:
            raise ValueError(f"{self.node!r} needs a base rate, for tempering and for p(a). Give base_rate=.")
        return base

    def _check_floor(self) -> None:
        if not 0 <= self.floor < 0.5:
            raise ValueError(f"The floor of {self.node!r} must be at least 0 and under 0.5; got {self.floor}.")


@dataclass(frozen=True, eq=False, repr=False, init=False)
class Classifier(Predicted):
    """p(node | input, discrete parents) from anything with ``predict_proba``. Unfitted, it waits for ``fit``.

    Parameters
    ----------
    parents
        One input, and any discrete nodes.
    model
        Many nodes may share one; binding runs it once.
    columns
        Which of the model's outputs to read, shaped (*states of each discrete parent, states). For a node with
        two states the last axis may be left out: the column is then that of the second state. −1 reads the base
        rate. By default the states are looked up in a fitted model's ``classes_``.
    base_rate
        What the model says before it sees the input, shaped like a table; or like ``columns``, for two states.
    floor
        The least probability that the node gets, so that no single output can rule a state out.
    """

    node: str
    parents: tuple[str, ...]
    states: States
    model: Any
    learner: Any  # what `fit` clones; nodes that share it are trained together
    columns: np.ndarray | None
    base_rate: np.ndarray | None
    floor: float
    weight: float

    def __init__(
        self,
        node: str,
        model: Any,
        parents: str | Iterable[str] = "x",
        *,
        states: Iterable[Hashable] | None = None,
        columns: ArrayLike | None = None,
        base_rate: ArrayLike | None = None,
        floor: float = FLOOR,
    ) -> None:
        parents = as_names(parents)
        classes = getattr(model, "classes_", None) if columns is None else None
        if isinstance(classes, list) and np.ndim(classes[0]):
            raise ValueError(f"The model of {node!r} has several outputs. Say which is its own, with columns=.")
        states = as_states(node, classes if states is None else states, 2)
        if classes is not None and len(parents) == 1:
            if set(classes) != set(states):
                raise ValueError(f"{node!r} has states {listing(states)}, but its model has {listing(classes)}.")
            columns = [list(classes).index(state) for state in states]
        if base_rate is not None:
            rate = with_complement(by_name(base_rate, states, f"The base rate of {node!r}"), len(parents))
            base_rate = as_distributions(rate, f"The base rate of {node!r}")
        self._settle(node=node, parents=parents, states=states, model=model, learner=model, base_rate=base_rate)
        self._settle(columns=None if columns is None else frozen(columns, int), floor=floor, weight=1.0)
        self._check_floor()

    @property
    def missing(self) -> str | None:
        return None if self.columns is not None else f"a fitted graphs.Classifier of {listing(self.parents)}"

    def check(self, network: Network) -> None:
        if len(network.value_parents(self)) != 1:
            raise ValueError(f"The classifier of {self.node!r} must have exactly one input among its parents.")
        remember_parent_states(self, network)
        shape = (*network.shape(network.discrete_parents(self)), len(self.states))
        if self.columns is not None and self.columns.shape not in (
            shape,
            shape[: -1 if shape[-1] == 2 else None],
        ):
            raise ValueError(f"The columns of {self.node!r} have shape {self.columns.shape}, but need {shape}.")
        if self.base_rate is not None and self.base_rate.shape != shape:
            raise ValueError(f"The base rate of {self.node!r} has shape {self.base_rate.shape}, but needs {shape}.")

    def predicted(self, network: Network, floor: float) -> np.ndarray:
        assert self.columns is not None
        columns, last = self.columns, max(self.columns.flat)
        if last < 0:
            return with_floor(self._base(network)[..., None].repeat(network.rows or 0, -1), floor)
        outputs = network.output(Outputs.of, self.model, *network.value_parents(self))
        if last >= len(outputs.pairs):
            raise ValueError(f"{self.node!r} reads column {last}, but its model gives {len(outputs.pairs)}.")
        if columns.ndim == 0:
            return outputs.floored(floor)[last]
        second_only = columns.ndim < len(self.parents)
        probs = outputs.pairs[columns] if second_only else outputs.pairs[columns, 1].clip(min=1e-300)
        if (columns < 0).any():
            probs[columns < 0] = self._base(network)[columns < 0][..., None]
        return with_floor(probs if second_only else probs / probs.sum(-2, keepdims=True), floor)

    def resting(self, network: Network) -> np.ndarray | None:
        return self.base_rate

    def rewired(self, parents: tuple[str, ...], network: Network) -> CPD:
        if not any(parent in parents for parent in network.value_parents(self)):  # cut off from its input
            rest = self.at_rest(network) if self.base_rate is not None else None
            return rest if rest and rest.parents == parents else Table(self.node, None, parents, self.states)
        return self.changed(parents=parents, model=self.learner, columns=None, base_rate=None)

    def restricted(self, node: str, positions: Sequence[int], network: Network) -> CPD:
        discrete = network.discrete_parents(self)
        if node == self.node and (discrete or (self.columns is not None and self.columns.ndim == 0)):
            raise self._cannot("lose states")
        axis = (*discrete, self.node).index(node)
        states = tuple(self.states[i] for i in positions) if node == self.node else self.states
        columns, base = (a if a is None else a.take(positions, axis) for a in (self.columns, self.base_rate))
        base = None if base is None else base / base.sum(-1, keepdims=True)
        return self.changed(states=states, columns=columns, base_rate=base)

    def to_frame(self, network: Network | None = None) -> pd.DataFrame:
        """The base rate."""
        if self.base_rate is None:
            raise ValueError(f"{self.node!r} has no base rate to show.")
        parents = [parent for parent in self.parents if parent_states(self, parent, network)] or self.parents[1:]
        return labelled(self.base_rate, parents, self, network)

    def _repr_html_(self) -> str | None:
        return None if self.base_rate is None else f"<p>Base rate</p>{self.to_frame().to_html(max_cols=30)}"


@dataclass(frozen=True, eq=False, repr=False)
class Computed(CPD):
    """A node that holds a classifier's whole posterior vector, rather than one draw from it.

    Children read the vector as they would an input. It can be queried, and replaced by binding it.
    """

    classifier: Classifier
    holds_value = True

    def __post_init__(self) -> None:
        self._settle(node=self.classifier.node, parents=self.classifier.parents, states=self.classifier.states)

    @property
    def missing(self) -> str | None:
        return self.classifier.missing

    def check(self, network: Network) -> None:
        if len(self.parents) != 1:
            raise ValueError(f"The computed node {self.node!r} reads one input and nothing else.")
        if self.classifier.weight != 1:
            raise ValueError(f"The computed node {self.node!r} holds its classifier's own output. Temper its children.")
        self.classifier.check(network)

    def factors(self, network: Network) -> Iterable[Factor]:
        return ()

    def value(self, network: Network) -> np.ndarray:
        """(rows, states)"""
        model, columns = self.classifier.model, self.classifier.columns
        if isinstance(model, Precomputed) and columns is not None and columns.size == len(model.names) > 1:
            return self.vector(network.output(Outputs.of, model, *self.parents).pairs[columns, 1])
        return self.classifier.predicted(network, floor=0).T

    def vector(self, given: np.ndarray) -> np.ndarray:
        """The value, from a user's own probabilities shaped (states, rows)."""
        given = given.clip(min=0)
        if (off := np.abs(given.sum(0) - 1) > 1e-2).any():
            raise ValueError(
                f"The probabilities for {self.node!r} must sum to 1 in each row; row {off.argmax()} does not."
            )
        return (given / given.sum(0)).T

    def renamed(self, names: Any) -> CPD:
        return Computed(self.classifier.renamed(names))  # type: ignore[arg-type]
