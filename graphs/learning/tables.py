"""Learning tables: by counting where a table's nodes are all observed, and by EM where some are hidden."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import networkx as nx
import numpy as np
from numpy.typing import ArrayLike

from graphs.cpds import Signature
from graphs.cpds.base import as_names
from graphs.cpds.intervention import natural
from graphs.engines import Exact
from graphs.errors import listing
from graphs.evidence import UNOBSERVED, Findings, pairs
from graphs.impossibility import impossible_rows
from graphs.learning.cases import Cases, frequencies
from graphs.potential import log
from graphs.resting import resting_beliefs
from graphs.results import named

if TYPE_CHECKING:
    from graphs.network import Network

Scope = tuple[str, ...]
Tables = Mapping[str, Mapping[Scope, Any]]  # by node, then by the nodes of each of its tables


@dataclass(frozen=True)
class Step:
    """A network, and Σ log Z(x, evidence) over the rows plus the pseudo-counts' log-probability under it."""

    network: Network
    objective: float
    rows: int


def em(
    network: Network,
    data: Any = None,
    *,
    nodes: str | Iterable[str] | None = None,
    likelihood: Findings = None,
    weights: ArrayLike | None = None,
    smoothing: float = 1.0,
    inertia: float = 0.0,
    seed: int = 0,
) -> Iterator[Step]:
    """The steps of expectation–maximisation, without end. The objective never falls.

    The arguments are those of :meth:`Network.fit`, which runs this until it settles.
    """
    likelihood = pairs(likelihood)
    cases = Cases.read(network, data, weights, likelihood)
    tables = learnable(network, network.unfitted if nodes is None else as_names(nodes))
    if fixed := defining_beliefs(network).intersection(tables):
        raise ValueError(
            f"EM leaves {listing(fixed)} alone, since a signature's p(a) rests on it. Learn it on the network "
            "without the signature, or give the signature attribute_priors."
        )
    stated = [node for node, positions in cases.positions.items() if (positions != UNOBSERVED).any()]
    _check_informed(network, tables, {*stated, *(node for node, _ in likelihood)})
    pseudo = pseudo_counts(network, tables, smoothing, inertia)
    rng = np.random.default_rng(seed)
    for node, own in tables.items():
        for scope, probs in own.items():
            if probs is None:  # a random start, or hidden states would stay interchangeable for ever
                own[scope] = frequencies(cases.counts(scope, network) + rng.uniform(1, 2, network.shape(scope)))
        network = network.replace(network[node].with_tables(own))
    _check_links(network, tables)

    network = cases.bound(network)
    evidence = {
        node: named(network.states(node), cases.positions[node]) for node in cases.positions if node in network.discrete
    }
    scopes = [(node, scope) for node, own in tables.items() for scope in own]
    while True:
        problem = network.problem(tables, evidence, likelihood)
        log_totals = Exact().joint(problem, ()).weights.logs()
        impossible_rows(problem, log_totals == -np.inf, "raise", certain=True)
        objective = log_totals @ cases.weights
        for node, scope in scopes:
            counted = (pseudo[node][scope] > 0) & ~np.isnan(tables[node][scope])
            objective += pseudo[node][scope][counted] @ log(tables[node][scope][counted])
        yield Step(network, float(objective), problem.rows)

        expected = Exact().expected_counts(problem, [scope for _, scope in scopes], cases.weights)
        for (node, scope), counts in zip(scopes, expected, strict=True):
            tables[node][scope] = updated(tables[node][scope], counts + pseudo[node][scope])
        network = network.replace(*(network[node].with_tables(own) for node, own in tables.items()))


def learnable(network: Network, nodes: Iterable[str]) -> dict[str, dict[Scope, Any]]:
    """The tables to learn for each node: those that are missing if any is, else all of them."""
    found = {}
    for node in nodes:
        tables = network[node].tables(network)
        if not tables:
            raise ValueError(f"{network[node]!r} has no table that could be learned.")
        found[node] = {scope: probs for scope, probs in tables.items() if probs is None} or tables
    return found


def pseudo_counts(network: Network, tables: Tables, smoothing: float, inertia: float) -> Tables:
    if not (smoothing >= 0 and inertia >= 0):
        raise ValueError(f"smoothing and inertia must not be negative; got {smoothing} and {inertia}.")
    return {
        node: {
            scope: np.full(network.shape(scope), smoothing) + (0 if probs is None else inertia * np.nan_to_num(probs))
            for scope, probs in own.items()
        }
        for node, own in tables.items()
    }


def updated(probs: np.ndarray | None, counts: np.ndarray) -> np.ndarray:
    """The table that the counts support. An unknown link stays unknown."""
    return frequencies(counts) if probs is None else np.where(np.isnan(probs), np.nan, frequencies(counts))


def defining_beliefs(network: Network) -> set[str]:
    """The nodes on which some signature's p(a) depends."""
    signatures = [cpd for cpd in network.cpds if isinstance(cpd, Signature)]
    attributes = {name for cpd in signatures for name in cpd.links if name not in cpd.attribute_priors}
    graph = nx.DiGraph(network.graph)
    graph.add_edges_from((parent, cpd.node) for cpd in network.cpds for parent in natural(cpd).parents)
    return attributes.union(*(nx.ancestors(graph, name) for name in attributes))


def _check_informed(network: Network, tables: Tables, stated: set[str]) -> None:
    """Without evidence at or below a node, EM would hand back its random start."""
    informed = stated.union(cpd.node for cpd in network.cpds if not cpd.normalised)
    waiting = [node for node in tables if network[node].missing]
    if blind := [node for node in waiting if informed.isdisjoint({node, *nx.descendants(network.graph, node)})]:
        raise ValueError(
            f"{listing(blind)} cannot be learned: the data has no values for it, or for any node below it."
        )


def _check_links(network: Network, tables: Tables) -> None:
    for node, own in tables.items():
        if any(scope[-1] != node for scope in own) and resting_beliefs(network, network[node])[1] is not None:
            raise ValueError(
                f"EM cannot learn the links of {node!r}: its attributes share a hidden cause, so p(a) would move "
                "with them. Give the signature attribute_priors."
            )
