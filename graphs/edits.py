"""Edits. Each returns a new network that shares every part it did not touch, classifier outputs included."""

from __future__ import annotations

from collections.abc import Hashable, Iterable, Mapping
from typing import TYPE_CHECKING, Any

from graphs.cpds import CPD, Intervention, Signature
from graphs.cpds.base import as_names
from graphs.cpds.intervention import natural
from graphs.errors import listing, unknown
from graphs.evidence import Findings, pairs
from graphs.structure import as_cpds

if TYPE_CHECKING:
    from graphs.network import Network

Edge = tuple[str, str]


def edit(
    network: Network,
    *,
    add: Iterable[Any] = (),
    replace: Iterable[Any] = (),
    remove: str | Iterable[str] = (),
) -> Network:
    """Add, replace and remove any number of nodes, validating once.

    Children of a removed node lose that parent, and may then wait for ``fit``. Children of a node whose states
    are narrowed or reordered follow it by name.
    """
    add, replace = (list(cpds) if isinstance(cpds, Iterable) else [cpds] for cpds in (add, replace))
    given = as_cpds(add + replace, network.cpds)
    gone = {network[node].node for node in as_names(remove)}
    new = {network[cpd.node].node: cpd for cpd in given[len(add) :]}
    if taken := [cpd.node for cpd in given[: len(add)] if cpd.node in network and cpd.node not in gone]:
        raise ValueError(f"The network already has {listing(taken)}. Use replace, or another name.")
    if len(new) < len(replace) or not gone.isdisjoint(new):
        raise ValueError("An edit may replace or remove each node only once.")

    moved = {
        node: [network.states(node).index(state) for state in cpd.states]
        for node, cpd in new.items()
        if cpd.states and cpd.states != network.states(node) and set(cpd.states) <= set(network.states(node))
    }
    for node in new.keys() - moved.keys():
        _require_same_places(network, new[node], {*new, *gone})

    def followed(cpd: CPD) -> CPD:
        if isinstance(cpd, Intervention):  # p(a) still rests on the natural CPD's parents
            inner = followed(cpd.natural)
            return cpd if inner is cpd.natural else Intervention(inner, cpd.state)
        for parent in cpd.parents if moved else ():
            if parent in moved and parent not in gone:
                cpd = cpd.restricted(parent, moved[parent], network)
        if gone.isdisjoint(cpd.parents):
            return cpd
        return cpd.rewired(tuple(parent for parent in cpd.parents if parent not in gone), network)

    kept = [new.get(cpd.node) or followed(cpd) for cpd in network.cpds if cpd.node not in gone]
    return network._derived(kept + given[: len(add)])


def add(network: Network, *cpds: Any) -> Network:
    """Add nodes, each given by its CPD."""
    return edit(network, add=cpds)


def replace(network: Network, *cpds: Any) -> Network:
    """Give existing nodes new CPDs, and with them new parents."""
    return edit(network, replace=cpds)


def remove(network: Network, *nodes: str) -> Network:
    """Remove nodes and their arrows."""
    return edit(network, remove=nodes)


def add_edges(network: Network, *edges: Edge) -> Network:
    """Add (parent, child) arrows. Each child then waits for ``fit``, or for a CPD with its new parents."""
    parents: dict[str, tuple[str, ...]] = {}
    for parent, child in _edges(edges):
        if network[parent].node in parents.setdefault(child, network[child].parents):
            raise ValueError(f"The arrow {parent!r} → {child!r} is there already.")
        parents[child] += (parent,)
    return edit(network, replace=[network[child].rewired(new, network) for child, new in parents.items()])


def remove_edges(network: Network, *edges: Edge) -> Network:
    """Remove (parent, child) arrows. A signature drops the attribute; other children wait for ``fit``."""
    parents: dict[str, tuple[str, ...]] = {}
    for parent, child in _edges(edges):
        if network[parent].node not in parents.setdefault(child, network[child].parents):
            raise ValueError(f"There is no arrow {parent!r} → {child!r}.")
        parents[child] = tuple(other for other in parents[child] if other != parent)
    return edit(network, replace=[network[child].rewired(new, network) for child, new in parents.items()])


def rename(network: Network, names: Mapping[str, str]) -> Network:
    """Rename nodes, wherever they appear."""
    old = {network[node].node for node in names}
    cpds = [cpd if old.isdisjoint((cpd.node, *natural(cpd).parents)) else cpd.renamed(names) for cpd in network.cpds]
    return network._derived(cpds, names)


def restrict(network: Network, node: str, states: Hashable | Iterable[Hashable]) -> Network:
    """Keep some of a node's states, such as a shortlist of candidates. Posteriors are those given the shortlist.

    A classifier's floor applies afresh to the states that are left.
    """
    known, states = (
        network.states(node),
        list(states) if isinstance(states, Iterable) and not isinstance(states, str) else [states],
    )
    for state in states:
        if state not in known:
            raise unknown(f"a state of {node!r}", state, known)
    if not states or len(set(states)) < len(states):
        raise ValueError(f"Keep at least one state of {node!r}, and name each only once.")
    return replace(network, network[node].restricted(node, [known.index(state) for state in states], network))


def extend(network: Network, node: str, descriptions: Any, *children: CPD) -> Network:
    """Add candidates to a signature by description: ``{"okapi": {"stripes": True}}``, or a DataFrame's rows.

    An attribute left out is unknown. The node's children need new parameters: give their CPDs, or let them wait.
    """
    signature = network[node]
    if not isinstance(signature, Signature):
        raise ValueError(f"Only a signature takes new states by description, and {node!r} is {signature!r}.")
    described = descriptions.to_dict("index") if hasattr(descriptions, "columns") else descriptions
    waiting = [network[child] for child in network.graph[node] if child not in (cpd.node for cpd in children)]
    rewired = [cpd.rewired(cpd.parents, network) for cpd in waiting]
    return replace(network, signature.extended(described, network), *children, *rewired)


def do(network: Network, interventions: Findings) -> Network:
    """Set nodes from outside, cutting the arrows into them. Unlike evidence, this says nothing of their causes."""
    cpds = []
    for node, state in pairs(interventions):
        cpd = network[node]
        if node not in network.discrete:
            raise ValueError(f"{node!r} is not a discrete node, so it cannot be set. An input is set by bind().")
        if not isinstance(state, Hashable):
            raise ValueError(f"do sets {node!r} to one state, the same in every row; got {state!r}.")
        cpds.append(Intervention(natural(cpd), state))
    return edit(network, replace=cpds)


def temper(network: Network, weight: float, nodes: str | Iterable[str] | None = None) -> Network:
    """Weight the evidence from the input, at some nodes or all; under 1, posteriors grow less sure.

    A classifier then gives base rate × (output / base rate)^weight, normalised, and a sensor its likelihood to
    that power. Tempering twice multiplies the weights.
    """
    if not 0 <= weight < float("inf"):
        raise ValueError(f"The weight must be finite and not negative; got {weight}.")
    changed = {node: network[node].tempered(weight) for node in (network if nodes is None else as_names(nodes))}
    if plain := [node for node, cpd in changed.items() if cpd is None and nodes is not None]:
        raise ValueError(f"Only classifiers, mixtures and sensors can be tempered, and {listing(plain)} is none.")
    return edit(network, replace=filter(None, changed.values()))


def soften(network: Network, amount: float = 0.01, nodes: str | Iterable[str] | None = None) -> Network:
    """Let each 0/1 link, and each table row with a zero, be wrong with probability ``amount``.

    Among ``nodes``, a class stands for all its links, and an attribute for its own.
    """
    if not 0 <= amount <= 0.5:
        raise ValueError(f"The amount must lie between 0 and 0.5; got {amount}.")
    chosen = network if nodes is None else as_names(nodes)
    changed = {node: network[node].softened(amount) for node in chosen}
    for node in () if nodes is None else chosen:
        classes = [child for child in network.graph[node] if isinstance(network[child], Signature)]
        for child in classes:
            signature: Any = changed.get(child) or network[child]
            if node in signature.links and child not in chosen:
                changed[child] = signature.with_links({node: network[child].softened(amount).links[node]})
        if not (changed[node] or classes):
            raise ValueError(f"{node!r} has no 0/1 link, and no table row with a zero, to soften.")
    return edit(network, replace=filter(None, changed.values()))


def _require_same_places(network: Network, cpd: CPD, rewritten: set[str]) -> None:
    """Children read a parent's states by position, so a name that stays must not move."""
    old = network.states(cpd.node)
    shifted = [state for i, state in enumerate(cpd.states) if state in old and old.index(state) != i]
    if shifted and (children := [child for child in network.graph[cpd.node] if child not in rewritten]):
        raise ValueError(
            f"The new states of {cpd.node!r} move {listing(shifted)} and add others, so {listing(children)} cannot "
            "follow. Replace those CPDs in the same edit."
        )


def _edges(edges: tuple[Edge, ...]) -> tuple[Edge, ...]:
    if not all(isinstance(edge, tuple | list) and len(edge) == 2 for edge in edges):
        raise ValueError('Give each arrow as a pair, as in add_edges(("rain", "wet"), ("sprinkler", "wet")).')
    return edges
