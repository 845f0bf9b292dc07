"""The sensor: evidence from the input that lives in the graph."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import ArrayLike

from graphs.cpds.base import CPD, as_names, frozen
from graphs.cpds.predictors import as_matrix, transposed
from graphs.factor import Factor
from graphs.potential import Potential

if TYPE_CHECKING:
    from graphs.network import Network


@dataclass(frozen=True, eq=False, repr=False, init=False)
class Sensor(CPD):
    """An always-observed leaf, whose likelihood for its discrete parents' states is computed from an input.

    Parameters
    ----------
    parents
        One input, and the discrete nodes that it bears on.
    model
        Has ``log_likelihoods(x)``, shaped (rows, columns). Many sensors may share one; binding runs it once.
    columns
        The column for each state, shaped (*states of each discrete parent). By default, all of them in order.
    """

    node: str
    parents: tuple[str, ...]
    model: Any
    columns: np.ndarray | None
    weight: float
    states = ()

    def __init__(self, node: str, parents: Iterable[str], model: Any, columns: ArrayLike | None = None) -> None:
        columns = None if columns is None else frozen(columns, int)
        self._settle(node=node, parents=as_names(parents), model=model, columns=columns, weight=1.0)

    @property
    def normalised(self) -> bool:
        return False

    def check(self, network: Network) -> None:
        shape = network.shape(network.discrete_parents(self))
        if not shape or len(self.parents) != len(shape) + 1:
            raise ValueError(f"The sensor {self.node!r} needs one input and at least one discrete parent.")
        if self.columns is not None and self.columns.shape != shape:
            raise ValueError(f"The columns of {self.node!r} have shape {self.columns.shape}, but need {shape}.")

    def factors(self, network: Network) -> Iterable[Factor]:
        outputs = network.output(_log_likelihoods, self.model, *network.value_parents(self))
        columns = self._columns(network)
        if columns.max() >= len(outputs) or (self.columns is None and columns.size != len(outputs)):
            raise ValueError(f"{self.node!r} reads {columns.max() + 1} columns, but its model gives {len(outputs)}.")
        logs = outputs[columns]
        if self.weight != 1:
            logs = self.weight * logs if self.weight else np.zeros_like(logs)
        return [Factor(network.discrete_parents(self), Potential(logs))]

    def restricted(self, node: str, positions: Sequence[int], network: Network) -> Sensor:
        axis = network.discrete_parents(self).index(node)
        return self.changed(columns=frozen(self._columns(network).take(positions, axis), int))

    def tempered(self, weight: float) -> Sensor:
        return self.changed(weight=self.weight * weight)

    def _columns(self, network: Network) -> np.ndarray:
        if self.columns is not None:
            return self.columns
        shape = network.shape(network.discrete_parents(self))
        return np.arange(np.prod(shape)).reshape(shape)


def _log_likelihoods(model: Any, x: Any) -> np.ndarray:
    """(columns, rows)"""
    matrix = as_matrix(model.log_likelihoods(x))
    logs = transposed(matrix, np.empty(matrix.shape[::-1]))
    if not logs.max() < np.inf:
        row, column = np.argwhere(~(logs.T < np.inf))[0]
        raise ValueError(
            f"{type(model).__name__} gave the log-likelihood {logs[column, row]} in row {row}, column {column}."
        )
    return logs
