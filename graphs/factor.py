"""Factors: all that an engine sees of a CPD."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Collection, Hashable, Iterable, Sequence
from typing import TypeVar

import numpy as np
from networkx.utils import UnionFind
from numpy.typing import ArrayLike

from graphs.errors import listing
from graphs.potential import Potential

T = TypeVar("T")


class Factor:
    """A non-negative function of a few discrete nodes, constant or one per row.

    Parameters
    ----------
    nodes
        The nodes, in the order of the axes.
    log_values
        Shaped (*states of each node), or (rows, *states of each node). −∞ is a true zero. A
        :class:`Potential` is taken as it is, and has its rows last, where the engines want them.
    head
        The node that the factor sums to one over, if any.
    """

    __slots__ = ("head", "nodes", "per_row", "potential")

    def __init__(self, nodes: Sequence[str], log_values: ArrayLike | Potential, head: str | None = None) -> None:
        self.nodes = tuple(nodes)
        self.head = head
        if not isinstance(log_values, Potential):
            logs = np.asarray(log_values, dtype=float)
            if logs.ndim - len(self.nodes) not in (0, 1) or not (logs < np.inf).all():
                raise ValueError(
                    f"A factor over {listing(self.nodes)} needs an axis for each node, after an optional row "
                    f"axis, and no NaN or +inf; got an array of shape {logs.shape}."
                )
            log_values = Potential(np.moveaxis(logs, 0, -1).copy() if logs.ndim > len(self.nodes) else logs)
        self.potential = log_values
        self.per_row = log_values.array.ndim > len(self.nodes)

    @property
    def shape(self) -> tuple[int, ...]:
        """The number of states of each node."""
        return self.potential.array.shape[: len(self.nodes)]

    @property
    def log_values(self) -> np.ndarray:
        logs = self.potential.logs()
        return np.moveaxis(logs, -1, 0) if self.per_row else logs

    def logs_over(self, nodes: Sequence[str]) -> np.ndarray:
        """The logs with an axis for each of ``nodes``, then one for the rows; of length 1 where unused."""
        logs = self.potential.logs().reshape(*self.shape, -1)
        order = [self.nodes.index(node) for node in nodes if node in self.nodes]
        unused = tuple(axis for axis, node in enumerate(nodes) if node not in self.nodes)
        return np.expand_dims(logs.transpose(*order, -1), unused)

    def take(self, rows: slice | np.ndarray | int) -> Factor:
        """The factor for some of the rows. One integer gives a constant factor."""
        if not self.per_row:
            return self
        return Factor(self.nodes, self.potential.map(lambda array: array[..., rows]), self.head)

    def __repr__(self) -> str:
        return f"Factor({listing(self.nodes)}{'; per row' * self.per_row})"


def connected_parts(
    items: Iterable[T], scopes: Iterable[Sequence[Hashable]], without: Collection[Hashable] = ()
) -> list[list[T]]:
    """Group items whose scopes are joined, directly or through others, by nodes outside ``without``."""
    groups = UnionFind()
    inner = [[node for node in scope if node not in without] for scope in scopes]
    for nodes in inner:
        if len(nodes) > 1:
            groups.union(*nodes)
    parts: dict[Hashable, list[T]] = defaultdict(list)
    for item, nodes in zip(items, inner, strict=True):
        parts[groups[nodes[0]] if nodes else object()].append(item)
    return list(parts.values())
