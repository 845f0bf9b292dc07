"""The network: an immutable DAG of CPDs, perhaps bound to an input."""

from __future__ import annotations

import copy
from collections.abc import Callable, Iterable, Iterator, Mapping
from typing import TYPE_CHECKING, Any

import networkx as nx

from graphs import (
    bif,
    binding,
    bridge,
    comparison,
    difference,
    drawing,
    edits,
    evidence,
    explanation,
    learning,
    queries,
    questions,
)
from graphs.cpds import CPD
from graphs.cpds.base import States
from graphs.errors import MissingParameters, listing, unknown
from graphs.factor import Factor
from graphs.structure import Structure, as_cpds

if TYPE_CHECKING:
    import pandas as pd


class Network:
    """A Bayesian network over batches of rows. Its joint is the product of its CPDs' factors, normalised by row.

    >>> from graphs import Table
    >>> net = Network([
    ...     Table("rain", [0.8, 0.2]),
    ...     Table("wet", [[0.9, 0.1], [0.2, 0.8]], parents="rain"),
    ... ])
    >>> net.query("rain", evidence={"wet": [True, False]}).probs.round(2)
    array([[0.33, 0.67],
           [0.95, 0.05]])
    """

    def __init__(self, cpds: Iterable[Any]) -> None:
        self._structure = Structure(as_cpds(cpds))
        self._binding: binding.Binding | None = None
        for cpd in self.cpds:
            cpd.check(self)

    # Each of these is a plain function of the module named, and documented there.

    bind = binding.bind
    problem = evidence.problem

    query = queries.query
    marginals = queries.marginals
    scores = queries.scores
    log_evidence = queries.log_evidence
    most_probable = queries.most_probable
    sample = queries.sample
    plan = queries.plan
    d_separated = queries.d_separated
    explain = explanation.explain
    ask_next = questions.ask_next
    compare_engines = comparison.compare_engines

    edit = edits.edit
    add = edits.add
    replace = edits.replace
    remove = edits.remove
    add_edges = edits.add_edges
    remove_edges = edits.remove_edges
    rename = edits.rename
    restrict = edits.restrict
    extend = edits.extend
    do = edits.do
    temper = edits.temper
    soften = edits.soften

    fit = learning.fit
    diff = difference.diff

    from_pgmpy = classmethod(bridge.from_pgmpy)
    to_pgmpy = bridge.to_pgmpy
    structure = bridge.structure
    read_bif = classmethod(bif.read_bif)
    write_bif = bif.write_bif

    draw = drawing.draw
    to_dot = drawing.to_dot
    _repr_svg_ = drawing.to_svg

    def __getitem__(self, node: str) -> Any:
        """The node's CPD."""
        try:
            return self._structure.cpds[node]
        except (KeyError, TypeError):
            raise unknown("a node of this network", node, self) from None

    def __contains__(self, node: object) -> bool:
        return node in self._structure.cpds

    def __iter__(self) -> Iterator[str]:
        return iter(self._structure.cpds)

    def __len__(self) -> int:
        return len(self._structure.cpds)

    def __repr__(self) -> str:
        bound = f", bound to {self.rows:,} rows" if self.rows else ""
        return f"<Network of {len(self)} nodes and {self.graph.size()} arrows{bound}: {listing(self, 6)}>"

    @property
    def cpds(self) -> tuple[CPD, ...]:
        return tuple(self._structure.cpds.values())

    @property
    def graph(self) -> nx.DiGraph:
        """The arrows, as a frozen networkx graph."""
        return self._structure.graph

    @property
    def discrete(self) -> tuple[str, ...]:
        """The nodes that take one of several states: all but inputs, computed nodes and sensors."""
        return self._structure.remember(
            "discrete", lambda: tuple(cpd.node for cpd in self.cpds if cpd.states and not cpd.holds_value)
        )

    @property
    def unfitted(self) -> tuple[str, ...]:
        """The nodes that wait for parameters."""
        return tuple(cpd.node for cpd in self.cpds if cpd.missing)

    @property
    def rows(self) -> int | None:
        """The number of rows bound, if any are."""
        return None if self._binding is None else self._binding.rows

    def table(self, node: str) -> pd.DataFrame:
        """A node's parameters as a table, labelled with its own and its parents' states."""
        if not hasattr(self[node], "to_frame"):
            raise ValueError(f"{self[node]!r} has no table to show.")
        return self[node].to_frame(self)

    def unbind(self) -> Network:
        return self._rebound(None)

    def states(self, node: str) -> States:
        return self[node].states

    def shape(self, nodes: Iterable[str]) -> tuple[int, ...]:
        """The number of states of each node."""
        return tuple([len(self[node].states) for node in nodes])

    def discrete_parents(self, cpd: CPD) -> tuple[str, ...]:
        return tuple([parent for parent in cpd.parents if not self[parent].holds_value])

    def value_parents(self, cpd: CPD) -> tuple[str, ...]:
        """The inputs and computed nodes that a CPD reads."""
        return tuple([parent for parent in cpd.parents if self[parent].holds_value])

    def value(self, node: str) -> Any:
        """What is bound to an input, or a computed node's (rows, states) vector."""
        if self._binding is not None and node in self._binding.values:
            return self._binding.values[node]
        if not self[node].holds_value:
            raise ValueError(f"{node!r} is not an input or a computed node, so it has no value. Query it instead.")
        self._require(self[node])
        raise ValueError(f"The input {node!r} is not bound. Call bind({{{node!r}: ...}}) first.")

    def output(self, read: Callable[[Any, Any], Any], model: Any, node: str) -> Any:
        """``read(model, value of node)``, worked out once for all the CPDs that share the model."""
        value = self.value(node)
        assert self._binding is not None
        return self._binding.output(read, model, value)

    def factors(self, node: str) -> tuple[Factor, ...]:
        """The node's factors."""
        if self._binding is not None and node in self._binding.factors:
            return self._binding.factors[node]
        if node not in self._structure.constants:
            self._require(self[node])
            self._structure.constants[node] = binding.evaluate(self[node], self)
        return self._structure.constants[node]

    def _require(self, cpd: CPD) -> None:
        """Raise unless the CPD has its parameters, and the values that it reads."""
        if cpd.missing:
            raise MissingParameters(
                f"{cpd.node!r} has no parameters for its parents. Learn them with fit(data), or replace its CPD "
                f"and supply {cpd.missing}. Waiting for parameters: {listing(self.unfitted)}."
            )
        for parent in self.value_parents(cpd):
            self.value(parent)

    def _rebound(self, bound: binding.Binding | None) -> Network:
        twin = copy.copy(self)
        twin._binding = bound
        return twin

    def _derived(self, cpds: Iterable[CPD], names: Mapping[str, str] | None = None) -> Network:
        """A network of these CPDs, bound as this one is, with its inputs under their new ``names``."""
        network = Network(cpds)
        if self._binding is not None:
            given = {(names or {}).get(node, node): value for node, value in self._binding.given.items()}
            given = {node: value for node, value in given.items() if node in network and network[node].holds_value}
            network._binding = binding.Binding(self._binding.rows, given)
            binding.fill(network, self)
        return network
