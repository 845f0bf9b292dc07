"""One row of a problem as a pgmpy model, and pgmpy's own inference as engines.

The export has one rule. A normalised table goes as it is. Any other factor becomes an observed binary child,
scaled to a maximum of 1, and a node left without a table gets a uniform one.
"""

from __future__ import annotations

import math
import warnings
from abc import ABC, abstractmethod
from collections.abc import Hashable, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import pairwise
from typing import Any, NamedTuple

import networkx as nx
import numpy as np

from graphs.cpds.table import tabular_cpd
from graphs.engines.exact import Exact
from graphs.engines.exact.ordering import elimination_order
from graphs.engines.protocol import Answer, Problem
from graphs.errors import Refusal, TooLarge, listing
from graphs.factor import Factor, connected_parts
from graphs.potential import Potential

LEAST_LOG_EVIDENCE = -660.0  # pgmpy multiplies plain float64 numbers, which end near e⁻⁷⁰⁸
LARGEST_TABLE = 2**25


class Export(NamedTuple):
    """What pgmpy needs: ``VariableElimination(model).query(nodes, evidence, elimination_order=order)``."""

    model: Any
    evidence: dict[str, bool]
    order: list[str]


def export(
    problem: Problem, row: int, keep: Sequence[str], states: Mapping[str, Sequence[Hashable]] | None = None
) -> Export:
    """One row as a pgmpy model, with an order that sums out all nodes but ``keep``."""
    from pgmpy.models import DiscreteBayesianNetwork

    names = {node: list(states[node] if states else range(size)) for node, size in problem.sizes.items()}
    tables: dict[str, tuple[tuple[str, ...], np.ndarray]] = {
        node: ((), np.full(size, 1 / size)) for node, size in problem.sizes.items()
    }
    evidence: dict[str, bool] = {}
    for factor, owner in zip(problem.factors, problem.owners, strict=True):
        factor = factor.take(row)
        if factor.head:
            parents = tuple(node for node in factor.nodes if node != factor.head)
            tables[factor.head] = parents, np.moveaxis(factor.potential.weights(), factor.nodes.index(factor.head), 0)
            continue
        child = f"{owner} factor {len(evidence) + 1}"
        while child in names:
            child += "'"
        scaled = np.exp(factor.log_values - max(factor.log_values.max(), -1e300))
        names[child], evidence[child] = [False, True], True
        tables[child] = factor.nodes, np.array([1 - scaled, scaled])

    model = DiscreteBayesianNetwork()
    model.add_nodes_from(tables)
    for node, (parents, probs) in tables.items():
        model.add_edges_from((parent, node) for parent in parents)
        model.add_cpds(tabular_cpd(node, parents, probs, names))
    return Export(model, evidence, elimination_order([f.nodes for f in problem.factors], keep, problem.sizes))


def possible_in_pgmpy(problem: Problem, rows: np.ndarray) -> np.ndarray:
    """Whether each of some rows is possible. One that is, but too unlikely for pgmpy's arithmetic, is refused."""
    problem = problem.take(rows)
    logs = Exact().joint(problem, ()).weights.logs()
    possible = logs > -np.inf
    heads = {factor.head for factor in problem.factors}
    logs = logs - sum(math.log(size) for node, size in problem.sizes.items() if node not in heads)
    for factor in problem.factors:
        if not factor.head:
            logs -= factor.logs_over(factor.nodes).reshape(math.prod(factor.shape), -1).max(0).clip(min=-1e300)
    if (faint := possible & (logs < LEAST_LOG_EVIDENCE)).any():
        raise Refusal(
            f"Rows {listing(rows[faint].tolist())} would underflow in pgmpy: their evidence has probability "
            f"e^{logs[faint][0]:.0f} there. Use engine='exact', or temper the network."
        )
    return possible


class _ThroughPgmpy(ABC):
    """pgmpy answers one row at a time."""

    @abstractmethod
    def ask(self, inference: Any, exported: Export, targets: list[str]) -> Any: ...

    def joint(self, problem: Problem, targets: tuple[str, ...]) -> Answer:
        if not targets:
            return Answer(Potential(np.zeros(problem.rows)))
        with warnings.catch_warnings():
            warnings.simplefilter("ignore", FutureWarning)  # pgmpy.inference imports a module that pgmpy deprecates
            from pgmpy import inference
        _check_size(problem, targets)
        problem = _connected(problem)
        probs = np.zeros((*(problem.sizes[node] for node in targets), problem.rows))
        for row in np.flatnonzero(possible_in_pgmpy(problem, np.arange(problem.rows))).tolist():
            result = self.ask(inference, export(problem, row, targets), list(targets))
            probs[..., row] = result.values.transpose([result.variables.index(node) for node in targets])
        return Answer(Potential.of(probs))


@dataclass(frozen=True)
class PgmpyElimination(_ThroughPgmpy):
    """pgmpy's ``VariableElimination``, given our elimination order."""

    def ask(self, inference: Any, exported: Export, targets: list[str]) -> Any:
        engine = inference.VariableElimination(exported.model)
        return engine.query(targets, exported.evidence, elimination_order=exported.order, show_progress=False)


@dataclass(frozen=True)
class PgmpyPropagation(_ThroughPgmpy):
    """pgmpy's ``BeliefPropagation`` on a junction tree."""

    def ask(self, inference: Any, exported: Export, targets: list[str]) -> Any:
        engine = inference.BeliefPropagation(_junction_tree(exported.model))
        with np.errstate(invalid="ignore"):  # pgmpy divides 0 by 0, then replaces the NaN
            return engine.query(targets, exported.evidence, show_progress=False)


def _junction_tree(model: Any) -> Any:
    """The cliques by networkx. pgmpy's own search for them takes a minute on coupled IAP."""
    from pgmpy.factors.discrete import DiscreteFactor
    from pgmpy.models import JunctionTree

    _, bags = nx.approximation.treewidth_min_fill_in(nx.moral_graph(nx.DiGraph(model)))
    cliques, sizes, tree = {bag: tuple(sorted(bag)) for bag in bags}, model.get_cardinality(), JunctionTree()
    tree.add_nodes_from(cliques.values())
    tree.add_edges_from([(cliques[one], cliques[other]) for one, other in bags.edges])
    waiting = [cpd.to_factor() for cpd in model.cpds]
    for bag, nodes in cliques.items():
        shape = [sizes[node] for node in nodes]
        _check_table(nodes, shape)
        potential = DiscreteFactor(nodes, shape, np.ones(shape), {node: list(range(sizes[node])) for node in nodes})
        tree.add_factors(math.prod((each for each in waiting if bag.issuperset(each.variables)), start=potential))
        waiting = [each for each in waiting if not bag.issuperset(each.variables)]
    return tree


def _check_table(nodes: Sequence[str], shape: Sequence[int]) -> None:
    if math.prod(map(int, shape)) > LARGEST_TABLE:
        raise TooLarge(f"pgmpy would join {listing(nodes, 30)} in one table. Try engine='loopy'.")


def _check_size(problem: Problem, targets: tuple[str, ...]) -> None:
    """pgmpy would allocate whatever a step needs."""
    scopes = [set(factor.nodes) for factor in problem.factors]
    for node in elimination_order([factor.nodes for factor in problem.factors], targets, problem.sizes):
        joined = set().union(*(scope for scope in scopes if node in scope))
        _check_table(sorted(joined), [problem.sizes[each] for each in joined])
        scopes = [*(scope for scope in scopes if node not in scope), joined - {node}]


def _connected(problem: Problem) -> Problem:
    """A junction tree needs one connected graph, so flat factors tie the parts together."""
    scopes = [factor.nodes for factor in problem.factors if factor.nodes]
    pairs = list(pairwise(part[0][0] for part in connected_parts(scopes, scopes)))
    ties = [Factor(pair, np.zeros([problem.sizes[node] for node in pair])) for pair in pairs]
    owners = (*problem.owners, *(first for first, _ in pairs))
    return replace(problem, factors=(*problem.factors, *ties), owners=owners, memo={}) if ties else problem
