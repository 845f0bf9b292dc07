"""What an engine is given, and what it gives back."""

from __future__ import annotations

from collections.abc import Hashable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, Protocol, runtime_checkable

import numpy as np

from graphs.factor import Factor
from graphs.potential import Potential


@dataclass(frozen=True, eq=False)
class Problem:
    """A product of factors over discrete nodes, for each of several rows.

    Attributes
    ----------
    factors, owners
        The network's factors, then the evidence's; and the node that each came from.
    sizes
        The number of states of each node.
    fixed, stated
        ``factors[:fixed]`` depend on neither input nor evidence. ``factors[stated:]`` are the evidence.
    observed
        Positions of the factors that allow exactly one state in every row.
    memo
        Space for compiled plans, shared by the problems that differ only in the rows and in the numbers of
        ``factors[fixed:]``.
    """

    factors: tuple[Factor, ...]
    owners: tuple[str, ...]
    sizes: Mapping[str, int]
    rows: int
    fixed: int
    stated: int
    observed: tuple[int, ...] = ()
    memo: dict[Hashable, Any] = field(default_factory=dict)

    def take(self, rows: np.ndarray) -> Problem:
        """The same problem for the rows at these positions."""
        return replace(self, factors=tuple(factor.take(rows) for factor in self.factors), rows=len(rows))

    def chunks(self, entries_per_row: int, entries: int = 2**21) -> Iterator[Problem]:
        """Consecutive groups of rows, each needing about ``entries`` numbers of work space."""
        step = max(1, entries // entries_per_row)
        for start in range(0, self.rows, step):
            yield self.take(np.arange(start, min(start + step, self.rows)))

    def only(self, positions: Sequence[int]) -> Problem:
        """The product of some of the factors, given in rising order."""
        factors = tuple(self.factors[i] for i in positions)
        return Problem(
            factors,
            tuple(self.owners[i] for i in positions),
            {node: self.sizes[node] for factor in factors for node in factor.nodes},
            self.rows,
            fixed=sum(i < self.fixed for i in positions),
            stated=sum(i < self.stated for i in positions),
        )


@dataclass(frozen=True, eq=False)
class Answer:
    """An engine's weights for the targets' states.

    Attributes
    ----------
    weights
        Shaped (*states of each target, rows), proportional in each row to the posterior; ``Potential(logs)``
        makes one from an array of logs. A row of zeros is impossible.
    absolute
        Whether the weights are Z(x, evidence, targets) itself, rather than proportional to it.
    normalised
        Whether the weights of every row sum to one already.
    diagnostics
        Arrays of shape (rows,), such as ``converged`` or ``effective_samples``.
    """

    weights: Potential
    absolute: bool = False
    normalised: bool = False
    diagnostics: Mapping[str, np.ndarray] = field(default_factory=dict)


@runtime_checkable
class Engine(Protocol):
    """Anything that can sum a product of factors down to some nodes. It raises ``Refusal`` if it cannot.

    An engine that finds every node's marginal at once may also offer ``marginals(problem, nodes)``, which
    returns an answer for each node.
    """

    def joint(self, problem: Problem, targets: tuple[str, ...]) -> Answer: ...
