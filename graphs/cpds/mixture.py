"""The mixture: a node's probabilities as an average over a computed posterior."""

from __future__ import annotations

from collections.abc import Hashable, Iterable
from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import ArrayLike

from graphs.cpds.base import States, as_distributions, as_states, with_complement
from graphs.cpds.classifier import FLOOR, Computed, Predicted, with_floor
from graphs.cpds.labels import remember_parent_states
from graphs.cpds.table import labelled

if TYPE_CHECKING:
    import pandas as pd

    from graphs.network import Network


@dataclass(frozen=True, eq=False, repr=False, init=False)
class Mixture(Predicted):
    """p(node | x) = Σₖ p(node | yₖ) p(yₖ | x), where the parent y is a :class:`Computed` node.

    ``links`` is p(node | yₖ), shaped (states of y, states); for two states, the second column alone will do.
    """

    node: str
    parents: tuple[str, ...]
    states: States
    links: np.ndarray
    floor: float
    weight: float

    def __init__(
        self,
        node: str,
        links: ArrayLike,
        parent: str = "y",
        *,
        states: Iterable[Hashable] | None = None,
        floor: float = FLOOR,
    ) -> None:
        links = as_distributions(with_complement(links, 2), f"The links of {node!r}")
        states = as_states(node, states, links.shape[-1])
        self._settle(node=node, parents=(parent,), states=states, links=links, floor=floor, weight=1.0)
        self._check_floor()

    def check(self, network: Network) -> None:
        remember_parent_states(self, network)
        (parent,) = self.parents
        if not isinstance(network[parent], Computed):
            raise ValueError(
                f"The mixture {self.node!r} reads a posterior vector, so {parent!r} must be a graphs.Computed. "
                "Under a discrete node, use a graphs.Table."
            )
        if self.links.shape != (shape := (len(network.states(parent)), len(self.states))):
            raise ValueError(f"The links of {self.node!r} have shape {self.links.shape}, but need {shape}.")

    def predicted(self, network: Network, floor: float) -> np.ndarray:
        return with_floor(self.links.T @ network.value(*self.parents).T, floor)

    def resting(self, network: Network) -> np.ndarray | None:
        base = network[self.parents[0]].classifier.base_rate
        return None if base is None else base @ self.links

    def to_frame(self, network: Network | None = None) -> pd.DataFrame:
        """The links."""
        return labelled(self.links, self.parents, self, network)

    def _repr_html_(self) -> str:
        return self.to_frame().to_html(max_rows=60, max_cols=30)
