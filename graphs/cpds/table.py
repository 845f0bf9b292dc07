"""The ordinary conditional probability table."""

from __future__ import annotations

from collections.abc import Hashable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np

from graphs.cpds.base import CPD, States, as_distributions, as_names, as_states, by_name, frozen, has_names
from graphs.cpds.labels import parent_states, remember_parent_states
from graphs.errors import MissingParameters, listing
from graphs.factor import Factor
from graphs.potential import Potential

if TYPE_CHECKING:
    import pandas as pd

    from graphs.network import Network


@dataclass(frozen=True, eq=False, repr=False, init=False)
class Table(CPD):
    """p(node | parents), shaped (*states of each parent, states). Without ``probs`` it waits for ``fit``.

    Two states are ``False, True`` unless they are named.

    >>> Table("rain", [[0.8, 0.2], [0.2, 0.8]], parents="cloudy")
    Table('rain' | 'cloudy')
    """

    node: str
    probs: np.ndarray | None
    parents: tuple[str, ...]
    states: States
    complete: bool  # false once some states are ruled out, so that the rows no longer sum to one

    def __init__(
        self,
        node: str,
        probs: Any = None,
        parents: str | Iterable[str] = (),
        states: Iterable[Hashable] | None = None,
    ) -> None:
        what = f"The table of {node!r}"
        if has_names(getattr(probs, "T", None)) and np.ndim(probs) == 2:
            raise ValueError(
                f"{what} cannot be read by its rows' names. Give an array, in the parents' order of states."
            )
        if has_names(probs):
            states = tuple(probs.keys() if states is None else states)
            probs = by_name(probs, states, what)
        probs = None if probs is None else as_distributions(probs, what)
        states = as_states(node, states, 2 if probs is None else probs.shape[-1])
        self._settle(node=node, probs=probs, parents=as_names(parents), states=states, complete=True)

    @property
    def normalised(self) -> bool:
        return self.complete

    @property
    def missing(self) -> str | None:
        axes = ", ".join((*self.parents, self.node))
        return None if self.probs is not None else f"a graphs.Table with axes ({axes})"

    def check(self, network: Network) -> None:
        if inputs := network.value_parents(self):
            raise ValueError(f"The table of {self.node!r} cannot read {listing(inputs)}. Use a graphs.Classifier.")
        remember_parent_states(self, network)
        shape = (*network.shape(self.parents), len(self.states))
        if self.probs is not None and self.probs.shape != shape:
            raise ValueError(
                f"The table of {self.node!r} has shape {self.probs.shape}, but needs {shape}: an axis for "
                f"each of {listing((*self.parents, self.node))}."
            )

    def factors(self, network: Network) -> Iterable[Factor]:
        assert self.probs is not None
        return [Factor((*self.parents, self.node), Potential.of(self.probs), self.node if self.complete else None)]

    def rewired(self, parents: tuple[str, ...], network: Network) -> Table:
        return Table(self.node, None, parents, self.states)

    def restricted(self, node: str, positions: Sequence[int], network: Network) -> Table:
        states = tuple(self.states[i] for i in positions) if node == self.node else self.states
        if self.probs is None:
            return self.changed(states=states)
        probs = self.probs.take(positions, (*self.parents, self.node).index(node))
        if len(states) == len(self.states):
            return self.changed(probs=frozen(probs), states=states)
        if not probs.any():
            raise ValueError(f"The states {listing(states)} of {node!r} all have probability 0.")
        if not self.parents:
            return Table(node, probs / probs.sum(), states=states)
        # Rescaling each row would forget that some states of the parents make the kept states unlikely.
        return self.changed(probs=frozen(probs), states=states, complete=False)

    def softened(self, amount: float) -> Table | None:
        if self.probs is None or not self.parents or self.probs.all():
            return None
        return self.changed(probs=soften(self.probs, amount))

    def tables(self, network: Network) -> dict[tuple[str, ...], np.ndarray | None]:
        return {(*self.parents, self.node): self.probs} if self.complete else {}

    def with_tables(self, tables: Mapping[tuple[str, ...], np.ndarray]) -> Table:
        probs = tables.get((*self.parents, self.node))
        return self if probs is None else self.changed(probs=frozen(probs))

    def to_frame(self, network: Network | None = None) -> pd.DataFrame:
        """A row for each setting of the parents."""
        return labelled(self._known(), self.parents, self, network)

    def _repr_html_(self) -> str | None:
        return None if self.missing else self.to_frame().to_html(max_rows=60, max_cols=30)

    def _known(self) -> np.ndarray:
        if self.probs is None:
            raise MissingParameters(f"{self.node!r} has no table yet. Learn it with fit(data).")
        return self.probs

    def to_pgmpy(self, network: Network | None = None) -> Any:
        """The table as a ``TabularCPD``."""
        probs = self._known()
        names = {
            p: parent_states(self, p, network) or range(size)
            for p, size in zip(self.parents, probs.shape, strict=False)
        }
        return tabular_cpd(self.node, self.parents, np.moveaxis(probs, -1, 0), {**names, self.node: self.states})

    @classmethod
    def from_pgmpy(cls, cpd: Any, known: dict[str, States] | None = None) -> Table:
        """Convert a ``TabularCPD``, lining its parents' states up by name with those in ``known``."""
        node, *parents = cpd.variables
        probs = np.moveaxis(np.asarray(cpd.values, dtype=float), 0, -1)
        for axis, parent in enumerate(parents):
            names = list(cpd.state_names[parent])
            wanted = (known or {}).get(parent, names)
            if set(names) == set(wanted):
                probs = probs.take([names.index(state) for state in wanted], axis)
            elif names != list(range(len(names))):  # pgmpy numbers the states that were not named
                raise ValueError(
                    f"The table of {node!r} calls the states of {parent!r} {listing(names)}, "
                    f"but they are {listing(wanted)}."
                )
        probs = as_distributions(probs, f"The table of {node!r}", slack=0.0101)  # what pgmpy itself accepts
        return cls(str(node), probs, map(str, parents), cpd.state_names[node])


def tabular_cpd(node: str, parents: Sequence[str], probs: np.ndarray, states: Mapping[str, Iterable[Hashable]]) -> Any:
    """pgmpy's table, from one shaped (states, *states of each parent)."""
    from pgmpy.factors.discrete import TabularCPD

    names = {each: list(states[each]) for each in (node, *parents)}
    return TabularCPD(node, len(probs), probs.reshape(len(probs), -1), parents, probs.shape[1:], names)


def slipped(probs: np.ndarray, amount: float, axis: int = -1) -> np.ndarray:
    """The distribution once the state slips, with probability ``amount``, to any of the others alike."""
    return (1 - amount) * probs + amount * (1 - probs) / max(probs.shape[axis] - 1, 1)


def soften(probs: np.ndarray, amount: float) -> np.ndarray:
    """Let each distribution that has a zero slip."""
    return frozen(np.where((probs == 0).any(-1, keepdims=True), slipped(probs, amount), probs))


def labelled(values: np.ndarray, parents: Sequence[str], cpd: CPD, network: Network | None) -> pd.DataFrame:
    """An array shaped (*states of each parent, states of the CPD) as a table."""
    import pandas as pd

    index = None
    if parents:
        sizes = zip(parents, values.shape, strict=False)
        levels = [parent_states(cpd, p, network) or [f"#{i}" for i in range(size)] for p, size in sizes]
        index = pd.MultiIndex.from_product(levels, names=parents)
    return pd.DataFrame(values.reshape(-1, len(cpd.states)), index, pd.Index(cpd.states, name=cpd.node))
