"""A node that is set from outside."""

from __future__ import annotations

from collections.abc import Hashable, Iterable, Mapping
from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np

from graphs.cpds.base import CPD
from graphs.errors import unknown
from graphs.factor import Factor
from graphs.potential import Potential

if TYPE_CHECKING:
    from graphs.network import Network


@dataclass(frozen=True, eq=False, repr=False)
class Intervention(CPD):
    """do(node = state): the node loses its parents. Its ``natural`` CPD still defines a signature's p(a)."""

    natural: CPD
    state: Hashable
    parents = ()

    def __post_init__(self) -> None:
        if self.state not in self.natural.states:
            raise unknown(f"a state of {self.natural.node!r}", self.state, self.natural.states)
        self._settle(node=self.natural.node, states=self.natural.states)

    def factors(self, network: Network) -> Iterable[Factor]:
        certain = np.eye(len(self.states))[self.states.index(self.state)]
        return [Factor((self.node,), Potential(certain, 0.0), self.node)]

    def at_rest(self, network: Network) -> CPD:
        return self.natural.at_rest(network)

    def renamed(self, names: Mapping[str, str]) -> CPD:
        return Intervention(self.natural.renamed(names), self.state)

    def __repr__(self) -> str:
        return f"do({self.node!r} = {self.state!r})"


def natural(cpd: CPD) -> CPD:
    """The CPD as it was before any intervention."""
    return cpd.natural if isinstance(cpd, Intervention) else cpd
