"""From a query's nodes and evidence to the problem that an engine solves."""

from __future__ import annotations

from collections.abc import Hashable, Iterable, Mapping, Set
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

import numpy as np

from graphs.cpds import Computed
from graphs.cpds.base import States, by_name
from graphs.engines.protocol import Problem
from graphs.errors import listing, unknown
from graphs.factor import Factor
from graphs.potential import Potential

if TYPE_CHECKING:
    from graphs.network import Network

Findings = Mapping[str, Any] | Iterable[tuple[str, Any]] | None
"""Something for each of some nodes: a dict, a DataFrame's columns, or pairs, in which a node may recur."""

UNOBSERVED = -1


@dataclass(frozen=True)
class _Relevant:
    """The part of a network that a query needs."""

    sizes: dict[str, int]
    constants: tuple[Factor, ...]
    owners: tuple[str, ...]
    readers: tuple[str, ...]
    memos: dict[Hashable, dict[Hashable, Any]] = field(default_factory=dict)


def problem(network: Network, nodes: Iterable[str], evidence: Findings = None, likelihood: Findings = None) -> Problem:
    """The factors that bear on some nodes and the evidence. Nodes that would only sum to one are pruned."""
    stated, observed = stated_factors(network, evidence, likelihood)
    rows = stated_rows(network, stated) or 1

    asked = (*nodes, *[factor.nodes[0] for factor in stated])
    relevant = network._structure.remember(asked, lambda: _relevant(network, asked))
    read = [(node, factor) for node in relevant.readers for factor in network.factors(node)]
    varying = (*[factor for _, factor in read], *stated)
    first = len(relevant.constants) + len(read)
    memo = relevant.memos.setdefault((*[(each.nodes, each.per_row) for each in varying], *observed), {})
    return Problem(
        relevant.constants + varying,
        (*relevant.owners, *[node for node, _ in read], *asked[len(asked) - len(stated) :]),
        relevant.sizes,
        rows,
        len(relevant.constants),
        first,
        tuple([first + i for i in observed]),
        memo,
    )


def stated_factors(network: Network, evidence: Findings, likelihood: Findings) -> tuple[list[Factor], list[int]]:
    """A factor for each finding, and the positions of those that allow one state in every row."""
    stated: list[Factor] = []
    observed = []
    for node, value in pairs(evidence):
        positions = state_positions(node, value, _observable(network, node))
        allowed = np.equal.outer(np.arange(len(network[node].states)), positions) | (positions == UNOBSERVED)
        if (positions != UNOBSERVED).all():
            observed.append(len(stated))
        stated.append(Factor((node,), Potential(allowed.astype(float), 0.0)))
    stated += [_likelihood(node, value, _observable(network, node)) for node, value in pairs(likelihood)]
    return stated, observed


def _relevant(network: Network, asked: tuple[str, ...]) -> _Relevant:
    for node in asked:
        _observable(network, node)
    needed = {*asked, *(node for node in network if not network[node].normalised)}
    for node in reversed(network._structure.order):
        if node in needed:
            needed.update(network.discrete_parents(network[node]))
    nodes = [node for node in network if node in needed]
    readers = dict.fromkeys(node for node in nodes if network.value_parents(network[node]))
    for node in readers:  # first, since "bind x" is a better message than whatever follows from it
        network.factors(node)
    constants = [(node, factor) for node in nodes if node not in readers for factor in network.factors(node)]
    return _Relevant(
        {node: len(network[node].states) for node in nodes if network[node].states},
        tuple(factor for _, factor in constants),
        tuple(node for node, _ in constants),
        tuple(readers),
    )


def state_positions(node: str, value: Any, states: States) -> np.ndarray:
    """The position of one state, or of one for each row. None and NaN are ``UNOBSERVED``."""
    index = {state: i for i, state in enumerate(states)}

    def position(state: Any) -> int:
        if state in index:
            return index[state]
        if state is None or (isinstance(state, float) and np.isnan(state)):
            return UNOBSERVED
        raise unknown(f"a state of {node!r}", state.item() if isinstance(state, np.generic) else state, states)

    if isinstance(value, str) or not isinstance(value, Iterable) or (isinstance(value, tuple) and value in index):
        return np.array(position(value))
    import pandas as pd

    if isinstance(value, Mapping | Set) or getattr(value, "ndim", 1) != 1:
        raise ValueError(
            f"Evidence on {node!r} is one state, or one for each row. For weights, or several states, use likelihood=."
        )
    column = value if hasattr(value, "dtype") else np.fromiter(value, dtype=object)
    try:
        codes, distinct = pd.factorize(column)
    except TypeError:
        raise ValueError(f"Evidence on {node!r} holds states, not lists. For weights, use likelihood=.") from None
    return np.array([*map(position, distinct), UNOBSERVED])[codes]


def _likelihood(node: str, value: Any, states: States) -> Factor:
    if not isinstance(value, np.ndarray | list):
        value = by_name(value, states, f"The likelihood of {node!r}")
    try:
        weights = np.array(np.asarray(value).T, dtype=float, order="C")
    except (TypeError, ValueError):
        raise ValueError(f"The likelihood of {node!r} must be numbers. For a state, use evidence=.") from None
    if weights.ndim not in (1, 2) or len(weights) != len(states) or not weights.size:
        raise ValueError(
            f"The likelihood of {node!r} has shape {weights.T.shape}, but needs ({len(states)},) or "
            f"(rows, {len(states)}): a weight for each of {listing(states)}."
        )
    try:
        return Factor((node,), Potential.of(weights))
    except ValueError:
        bad = ~(np.isfinite(weights) & (weights >= 0))
        where = f" in row {bad.any(0).argmax()}" if weights.ndim == 2 else ""
        raise ValueError(
            f"The likelihood of {node!r} is {weights.T[bad.T][0]}{where}; it must be finite and not negative. "
            "For a row without evidence, give equal weights."
        ) from None


def pairs(findings: Findings) -> list[tuple[str, Any]]:
    """Findings as a list, which unlike an iterator can be read twice."""
    if findings is None or hasattr(findings, "items"):
        return [] if findings is None else list(findings.items())
    found = list(findings) if isinstance(findings, Iterable) else [findings]
    if not all(isinstance(pair, tuple | list) and len(pair) == 2 for pair in found):
        raise ValueError(f'Give something for each node, as in {{"wet": True}}; got {findings!r:.80}.')
    return found


def _observable(network: Network, node: str) -> States:
    cpd = network[node]
    if isinstance(cpd, Computed):
        raise ValueError(
            f"{node!r} holds a posterior vector, not one draw, so it takes no evidence and joins no other node in "
            f"a query. Replace the vector with bind({{{node!r}: Q}}), or make the node discrete, as coupled IAP does."
        )
    if not cpd.states:
        raise ValueError(f"{node!r} has no states: it is an input or a sensor, which bind() sets.")
    return cpd.states


def stated_rows(network: Network, stated: list[Factor]) -> int | None:
    """The number of rows that the binding and the evidence agree on, if either has any."""
    rows, source = network.rows, "the bound input"
    for factor in stated:
        if factor.per_row:
            count = factor.potential.array.shape[-1]
            if not count or rows not in (None, count):
                raise ValueError(f"The evidence on {factor.nodes[0]!r} has {count} rows, but {source} has {rows}.")
            if rows is None:
                rows, source = count, "the evidence before it"
    return rows
