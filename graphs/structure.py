"""The validated DAG of CPDs, which bound and unbound networks share."""

from __future__ import annotations

from collections.abc import Callable, Hashable, Iterable
from typing import Any, TypeVar

import networkx as nx

from graphs.cpds import CPD, Table
from graphs.errors import unknown

T = TypeVar("T")

MOST_REMEMBERED = 256


class Structure:
    """CPDs by node, with their arrows and an order that puts parents first."""

    def __init__(self, cpds: Iterable[CPD]) -> None:
        self.cpds: dict[str, CPD] = {}
        for cpd in cpds:
            if not isinstance(cpd.node, str):
                raise ValueError(f"A node's name must be a string; got {cpd.node!r}.")
            if cpd.node in self.cpds:
                raise ValueError(f"Two nodes are named {cpd.node!r}. Rename one of them.")
            self.cpds[cpd.node] = cpd
        for cpd in self.cpds.values():
            if len(set(cpd.parents)) < len(cpd.parents):
                raise ValueError(f"{cpd.node!r} lists a parent twice.")
            for parent in cpd.parents:
                if parent not in self.cpds:
                    raise unknown(f"a node, but {cpd.node!r} has it as a parent", parent, self.cpds)
                if not (self.cpds[parent].states or self.cpds[parent].holds_value):
                    raise ValueError(f"{parent!r} is an observed leaf, so it cannot be a parent of {cpd.node!r}.")
        graph = nx.DiGraph()
        graph.add_nodes_from(self.cpds)
        graph.add_edges_from((parent, cpd.node) for cpd in self.cpds.values() for parent in cpd.parents)
        self.graph = nx.freeze(graph)
        try:
            self.order = tuple(nx.topological_sort(graph))
        except nx.NetworkXUnfeasible:
            loop = [repr(node) for node, _ in nx.find_cycle(graph)]
            raise ValueError(f"The arrows {' → '.join([*loop, loop[0]])} form a cycle. Remove one.") from None
        self.constants: dict[str, Any] = {}  # the factors of nodes that read no input, once they are needed
        self._remembered: dict[Hashable, Any] = {}

    def remember(self, key: Hashable, compute: Callable[[], T]) -> T:
        """What depends on the structure alone is worked out once. Threads may race, and get equal results."""
        if (value := self._remembered.get(key)) is None:
            if len(self._remembered) >= MOST_REMEMBERED:
                self._remembered.clear()
            value = self._remembered[key] = compute()
        return value

    def __reduce__(self) -> tuple[type, tuple[list[CPD]]]:
        return Structure, (list(self.cpds.values()),)


def as_cpds(items: Iterable[Any], others: Iterable[CPD] = ()) -> list[CPD]:
    """Our CPDs as they are, and pgmpy's ``TabularCPD`` as tables whose parents' states match by name."""
    items = list(items)
    foreign = [item for item in items if not isinstance(item, CPD)]
    if not foreign:
        return items
    if strange := [item for item in foreign if not hasattr(item, "variable_card")]:
        raise ValueError(f"Expected a CPD, such as a graphs.Table or a pgmpy TabularCPD; got {strange[0]!r}.")
    states = {cpd.node: cpd.states for cpd in (*others, *items) if isinstance(cpd, CPD)}
    states.update({item.variable: tuple(item.state_names[item.variable]) for item in foreign})
    return [item if isinstance(item, CPD) else Table.from_pgmpy(item, states) for item in items]
