"""What every CPD offers, and the input node."""

from __future__ import annotations

import copy
from abc import ABC, abstractmethod
from collections.abc import Hashable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, ClassVar, Self

import numpy as np

from graphs.errors import listing
from graphs.factor import Factor

if TYPE_CHECKING:
    from graphs.network import Network

States = tuple[Hashable, ...]
BINARY: States = (False, True)


class CPD(ABC):
    """A node, its parents, and the factors that it adds to the joint.

    A subclass has the attributes ``node``, ``parents`` and ``states``, and the method :meth:`factors`. That is
    enough for every query and engine. The other methods let edits and learning reach into it.
    """

    node: str
    parents: tuple[str, ...]
    states: States  # empty for an input or a sensor

    holds_value: ClassVar[bool] = False  # true if children read the node as an array, with `Network.value`

    @abstractmethod
    def factors(self, network: Network) -> Iterable[Factor]:
        """The node's log-factors. One with an input among its parents is called at binding."""

    @property
    def normalised(self) -> bool:
        """Whether the factors sum to one over the node. If not, it counts as having an observed child."""
        return True

    @property
    def missing(self) -> str | None:
        """What has to be supplied before a query can use this CPD; None once it has its parameters."""
        return None

    def check(self, network: Network) -> None:  # noqa: B027
        """Raise ``ValueError`` if the parameters do not suit the parents."""

    def at_rest(self, network: Network) -> CPD:
        """The CPD that stands for this one before any input is seen."""
        if network.value_parents(self):
            raise ValueError(
                f"{self.node!r} reads an input and has no base rate, which a signature below it needs for "
                "p(a). Give it one (in a CPD class of your own, define at_rest), or give attribute priors."
            )
        return self

    def renamed(self, names: Mapping[str, str]) -> CPD:
        """The same CPD with some node names, its own or its parents', replaced."""
        parents = tuple(names.get(parent, parent) for parent in self.parents)
        return self.changed(node=names.get(self.node, self.node), parents=parents)

    def rewired(self, parents: tuple[str, ...], network: Network) -> CPD:
        """This kind of CPD for other parents, perhaps without parameters yet."""
        raise self._cannot(f"be learned for the parents {listing(parents) or 'none'}")

    def restricted(self, node: str, positions: Sequence[int], network: Network) -> CPD:
        """The CPD for some of the states of ``node``, which is its own node or a parent."""
        raise self._cannot(f"follow a change in the states of {node!r}")

    def tempered(self, weight: float) -> CPD | None:
        """The CPD with its evidence from the input weighted, or None if it brings none."""
        return None

    def softened(self, amount: float) -> CPD | None:
        """The CPD with its 0/1 entries moved towards uniform, or None if it has none."""
        return None

    def tables(self, network: Network) -> dict[tuple[str, ...], np.ndarray | None]:
        """What counting and EM may learn: by nodes, a table that sums to one over the last, or None if missing."""
        return {}

    def with_tables(self, tables: Mapping[tuple[str, ...], np.ndarray]) -> CPD:
        """The CPD with some of :meth:`tables` replaced."""
        return self

    def changed(self, **attributes: Any) -> Self:
        """A copy with some attributes replaced. It shares the rest, and is not validated again."""
        twin = copy.copy(self)
        for name, value in attributes.items():
            object.__setattr__(twin, name, value)
        return twin

    def __repr__(self) -> str:
        given = f" | {listing(self.parents, 4)}" if self.parents else ""
        return f"{type(self).__name__}({self.node!r}{given}){' without parameters' * bool(self.missing)}"

    def _settle(self, **attributes: Any) -> None:
        """Store the clean form of a frozen dataclass's arguments."""
        for name, value in attributes.items():
            object.__setattr__(self, name, value)

    def _cannot(self, what: str) -> ValueError:
        return ValueError(f"{self!r} cannot {what}. Supply a new CPD for {self.node!r} in the same edit.")


@dataclass(frozen=True, repr=False)
class Input(CPD):
    """A node that is always observed and has no distribution, such as the image x."""

    node: str
    parents = ()
    states = ()
    holds_value = True

    def factors(self, network: Network) -> Iterable[Factor]:
        return ()


def as_names(nodes: str | Iterable[str]) -> tuple[str, ...]:
    """One name, or several, as a tuple."""
    return (nodes,) if isinstance(nodes, str) else tuple(nodes)


def as_states(node: str, states: Iterable[Hashable] | None, count: int) -> States:
    """Distinct state names. By default two states are False and True, and more are numbered from 0."""
    if states is None:
        return BINARY if count == 2 else tuple(range(count))
    states = tuple(state.item() if isinstance(state, np.generic) else state for state in states)
    if not states or len(set(states)) < len(states):
        raise ValueError(f"The states of {node!r} must be distinct, and at least one; got {listing(states)}.")
    return states


def frozen(values: Any, dtype: type = float) -> np.ndarray:
    """A read-only copy, so that neither the caller nor a reader can change a network afterwards."""
    array: np.ndarray = np.array(values, dtype=dtype)
    array.flags.writeable = False
    return array


def with_complement(values: Any, axes: int) -> np.ndarray:
    """For two states, the probability of the second alone will do: an array short of ``axes`` gains (1 − p, p)."""
    probs = np.array(values, dtype=float)
    return np.stack([1 - probs, probs], -1) if probs.ndim < axes else probs


def by_name(values: Any, states: Sequence[Hashable], what: str) -> Any:
    """What a dict, Series or DataFrame gives each state, along the last axis. Anything else is in order already."""
    if not has_names(values) and not (hasattr(values, "keys") and set(values.keys()) == set(states)):
        return values
    if set(values.keys()) != set(states):
        raise ValueError(f"{what} names {listing(values.keys())}, but the states are {listing(states)}.")
    named = dict(values.items())
    return np.stack(np.broadcast_arrays(*(named[state] for state in states)), -1)


def has_names(values: Any) -> bool:
    """Whether entries are labelled, other than by pandas' own numbering."""
    return hasattr(values, "keys") and type(values.keys()).__name__ != "RangeIndex"


def as_distributions(values: Any, what: str, slack: float = 1e-5) -> np.ndarray:
    """Probabilities whose last axis sums to one. Rounding errors of up to ``slack`` are divided out."""
    probs = np.atleast_1d(np.asarray(values, dtype=float))
    totals = probs.sum(-1, keepdims=True)
    if not probs.size or not (probs.min() >= 0 and abs(totals - 1).max() < slack):
        raise ValueError(
            f"{what} must be probabilities that sum to 1 along the last axis, which runs over the node's own "
            f"states; got sums of {listing(np.unique(totals.round(6)).tolist(), 4)}"
            f"{' and negative entries' * bool((probs < 0).any())}."
        )
    return frozen(probs / totals)
