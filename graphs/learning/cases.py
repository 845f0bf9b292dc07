"""Training data, checked and lined up with a network."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import ArrayLike

from graphs.binding import count_rows
from graphs.evidence import UNOBSERVED, Findings, pairs, state_positions, stated_factors, stated_rows

if TYPE_CHECKING:
    from graphs.network import Network


@dataclass(frozen=True)
class Cases:
    """The inputs; each observed node's state positions, (rows,) with −1 where unknown; and a weight for each row."""

    inputs: dict[str, Any]
    positions: dict[str, np.ndarray]
    weights: np.ndarray
    is_weighted: bool

    @classmethod
    def read(cls, network: Network, data: Any, weights: ArrayLike | None, likelihood: Findings = None) -> Cases:
        if data is not None and not hasattr(data, "items"):
            raise ValueError(
                f"The data must name its columns, as a dict or a DataFrame does; got {type(data).__name__}."
            )
        inputs, positions = {}, {}
        for node, column in pairs(data):
            if network[node].states:
                positions[node] = state_positions(node, column, network.states(node))
            else:
                inputs[node] = column
        counts = {node: count_rows(node, column) for node, column in (inputs | positions).items()}
        rows = max(counts.values()) if counts else stated_rows(network, stated_factors(network, None, likelihood)[0])
        if not rows or min(counts.values(), default=rows) < rows:
            raise ValueError(f"Learning needs columns of the same length, with at least one row; got {counts}.")
        is_weighted = weights is not None
        weights = np.asarray(weights, dtype=float) if is_weighted else np.ones(rows)
        if weights.shape != (rows,) or not (np.isfinite(weights) & (weights >= 0)).all():
            raise ValueError(f"The weights must be {rows} finite numbers, none negative.")
        return cls(inputs, positions, weights, is_weighted)

    def complete(self, nodes: Sequence[str]) -> np.ndarray:
        """(rows,) of whether all these nodes are observed."""
        known = np.ones(len(self.weights), dtype=bool)
        for node in nodes:
            known &= self.positions.get(node, UNOBSERVED) != UNOBSERVED
        return known

    def cells(self, nodes: Sequence[str], network: Network) -> np.ndarray:
        """(rows,) of the nodes' joint state as one number, −1 where any is unobserved."""
        cells = np.zeros(len(self.weights), dtype=int)
        for node in nodes:
            cells = cells * len(network.states(node)) + self.positions.get(node, 0)
        return np.where(self.complete(nodes), cells, UNOBSERVED)

    def counts(self, nodes: Sequence[str], network: Network) -> np.ndarray:
        """The weight of the rows in each joint state, shaped (*states of each node)."""
        shape = network.shape(nodes)
        return np.bincount(self.cells(nodes, network) + 1, self.weights, math.prod(shape) + 1)[1:].reshape(shape)

    def bound(self, network: Network) -> Network:
        """The network bound to these rows. Without inputs of their own, they are the rows already bound."""
        return network.unbind().bind(self.inputs) if self.inputs else network


def frequencies(counts: np.ndarray) -> np.ndarray:
    """Counts scaled to sum to one along the last axis; uniform where there are none."""
    counts = np.where(counts.any(-1, keepdims=True), counts, 1.0)
    return counts / counts.sum(-1, keepdims=True)
