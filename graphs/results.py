"""What queries return. Each result carries its state names, and turns into a DataFrame."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np

from graphs.cpds.base import States
from graphs.potential import Potential

if TYPE_CHECKING:
    import pandas as pd


class Tabular(ABC):
    """Prints, and shows in a notebook, as its table."""

    @abstractmethod
    def to_frame(self) -> pd.DataFrame: ...

    def __repr__(self) -> str:
        return repr(self.to_frame())

    def _repr_html_(self) -> str:
        return self.to_frame().to_html(max_rows=20, max_cols=30)


@dataclass(frozen=True, eq=False, repr=False)
class Posterior(Tabular):
    """p(nodes | x, evidence) for each row. Rows that are impossible, if they were allowed, hold NaN.

    Attributes
    ----------
    states
        In column order. For several nodes each is a tuple, and the last node varies fastest.
    diagnostics
        From an approximate engine, arrays of shape (rows,), such as ``converged`` or ``effective_samples``.
    """

    nodes: tuple[str, ...]
    states: States
    potential: Potential  # (states, rows)
    diagnostics: Mapping[str, np.ndarray] = field(default_factory=dict)

    @cached_property
    def probs(self) -> np.ndarray:
        """(rows, states)"""
        return self.potential.weights().T

    @cached_property
    def log_probs(self) -> np.ndarray:
        """(rows, states), accurate even where ``probs`` has underflowed."""
        return self.potential.logs().T

    @property
    def impossible(self) -> np.ndarray:
        """(rows,) of bool."""
        return np.isnan(self.potential.array[0])

    @property
    def best(self) -> np.ndarray:
        """(rows,) of the most probable state: the first of a tie, and None in an impossible row."""
        return named(self.states, np.where(self.impossible, -1, self.potential.array.argmax(0)))

    def to_frame(self) -> pd.DataFrame:
        return _frame(self.probs, self.nodes, self.states)


@dataclass(frozen=True, eq=False, repr=False)
class Scores(Tabular):
    """``log_scores`` (rows, states) is log Z(x, evidence, state). Unlike a posterior, it can rank the rows."""

    nodes: tuple[str, ...]
    states: States
    log_scores: np.ndarray

    def to_frame(self) -> pd.DataFrame:
        return _frame(self.log_scores, self.nodes, self.states)


@dataclass(frozen=True, eq=False, repr=False)
class Marginals(Tabular, Mapping[str, Posterior]):
    """A posterior for each of several nodes, by name."""

    posteriors: Mapping[str, Posterior]

    def __getitem__(self, node: str) -> Posterior:
        return self.posteriors[node]

    def __iter__(self) -> Iterator[str]:
        return iter(self.posteriors)

    def __len__(self) -> int:
        return len(self.posteriors)

    def to_frame(self) -> pd.DataFrame:
        import pandas as pd

        labels = [(node, str(state)) for node, each in self.items() for state in each.states]
        columns = pd.MultiIndex.from_tuples(labels, names=["node", "state"])
        return pd.DataFrame(np.hstack([each.probs for each in self.values()]), columns=columns).rename_axis("row")


@dataclass(frozen=True, eq=False, repr=False)
class Assignments(Tabular):
    """A state for each node; ``assignments[node]`` gives them by name.

    Attributes
    ----------
    positions
        For each node, (rows,) for the most probable assignment and (rows, draws) for samples. −1 in an
        impossible row.
    log_probs
        Of the same shape: log p(assignment | x, evidence).
    """

    states: Mapping[str, States]
    positions: Mapping[str, np.ndarray]
    log_probs: np.ndarray

    def __getitem__(self, node: str) -> np.ndarray:
        return named(self.states[node], self.positions[node])

    def to_frame(self) -> pd.DataFrame:
        import pandas as pd

        shape = self.log_probs.shape
        index = pd.MultiIndex.from_product(map(range, shape), names=["row", "draw"][: len(shape)])
        columns = {node: self[node].ravel() for node in self.states}
        return pd.DataFrame(columns, index if len(shape) > 1 else index.get_level_values(0))


def named(states: States, positions: np.ndarray) -> np.ndarray:
    """The states at these positions, in numpy's own type where they share one. −1 gives None."""
    if (
        len({type(state) for state in states}) == 1
        and isinstance(states[0], str | int | float)
        and positions.min() >= 0
    ):
        return np.array(states)[positions]
    return np.fromiter((*states, None), dtype=object)[positions]


def _frame(values: np.ndarray, nodes: tuple[str, ...], states: States) -> pd.DataFrame:
    import pandas as pd

    if len(nodes) == 1:
        columns = pd.Index(states, name=nodes[0], tupleize_cols=False)
    else:
        columns = pd.MultiIndex.from_tuples(states, names=nodes)
    return pd.DataFrame(values, columns=columns).rename_axis("row")
