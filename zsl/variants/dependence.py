"""Attributes that depend on each other, or that exclude each other."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import networkx as nx
import numpy as np
from scipy.special import entr

from graphs import CPD, Classifier, Input, Mixture, Network, Table
from graphs.cpds.classifier import Predicted, with_floor
from graphs.errors import listing, unknown
from zsl.notes import note
from zsl.table.names import positions
from zsl.task import Task, Training

from .files import gathered
from .parts import fresh

Groups = Mapping[str, Sequence[str]]
SMOOTHING = 0.01  # the share of a seen class's weight that goes to the other states of an attribute


def dependent(network: Network, task: Task, *, dag: Any) -> Network:
    """Arrows among the attributes, from a pgmpy or networkx DAG or a list of pairs: p(aⱼ | x, aᵢ) for p(aⱼ | x)."""
    arrows = [_attributes(task, arrow) for arrow in (dag.edges() if hasattr(dag, "edges") else dag)]
    graph = nx.DiGraph(arrow for arrow in arrows if all(name in network["z"].links for name in arrow))
    children = [name for name in graph if graph.in_degree(name)]
    if any(isinstance(network[name], Table) and network[name].parents for name in children):
        raise ValueError("Arrows among the attributes join their detectors, so add them before noisy or coupled.")
    mixed = [ConditionalMixture.of(network, name, graph.pred[name]) for name in children if _is_mixed(network[name])]
    return network.replace(*mixed).add_edges(*(arrow for arrow in graph.edges if not _is_mixed(network[arrow[1]])))


def tree(network: Network, task: Task) -> Network:
    """The Chow–Liu tree of the seen classes' descriptions: each attribute depends on at most one other."""
    return dependent(network, task, dag=chow_liu(task, _linked(network, task.table.attributes)))


def grouped(network: Network, task: Task, groups: Groups | None = None) -> Network:
    """A Chow–Liu tree inside each group, and none across. By default names such as ``colour: red`` give the groups."""
    if groups is None:
        groups = gathered((name.partition(":")[0], name) for name in task.table.attributes if ":" in name)
        if not groups:
            raise ValueError("No attribute has a name such as 'colour: red'. Give the groups, as in groups=FILE.")
    members = (_linked(network, _attributes(task, names)) for names in groups.values())
    return dependent(network, task, dag=[arrow for names in members for arrow in chow_liu(task, names)])


def chow_liu(task: Task, names: Sequence[str]) -> list[tuple[str, str]]:
    """The arrows of the spanning tree with the most mutual information over the seen classes."""
    if len(names) < 2:
        return []
    links = task.seen_links()
    present = np.array([links[name] for name in names])
    sides = np.stack([1 - present, present])  # (state, attribute, class)
    joint = entr(np.einsum("sik,tjk->stij", sides, sides, optimize=True) / present.shape[1]).sum((0, 1))
    single = entr(sides.mean(2)).sum(0)
    information = single[:, None] + single - joint + 1  # the 1 keeps independent pairs as edges
    spanning = nx.maximum_spanning_tree(nx.from_numpy_array(np.triu(information, 1).round(12)))
    return [(names[parent], names[child]) for parent, child in nx.bfs_edges(spanning, int(single.argmax()))]


def exclusive(network: Network, task: Task, groups: Groups | None = None) -> Network:
    """One node with several states for each group of which a class has at most one: by default, the categories."""
    given = task.table.groups if groups is None else groups
    chosen = task.learn("groups", lambda _: {name: _attributes(task, names) for name, names in given.items()})
    chosen = {name: names for name, names in chosen.items() if len(names) > 1 and _linked(network, names)}
    if not chosen:
        note("The table has no column of categories, so no attributes are joined as exclusive.")
    for group, names in chosen.items():
        node, states = fresh(network, group), (*names, fresh(network, "none"))
        detector = task.learn(f"detector of {group}", lambda rows: _detector(network, task, rows, node, states))  # noqa: B023
        links = {node: _one_of(task, network.states("z"), names)}
        network = network.edit(add=[detector], remove=names)
        network = network.replace(network["z"].with_links(links))
    return network


@dataclass(frozen=True, eq=False, repr=False)
class ConditionalMixture(Predicted):
    """Equation 3 with attributes as further parents: p(a | given, x) ∝ Σₖ p(a, given | yₖ) p(yₖ | x).

    ``joint`` is p(given, a | yₖ), shaped (*states of each given attribute, states, seen classes).
    """

    node: str
    parents: tuple[str, ...]
    states: tuple[Any, ...]
    joint: np.ndarray
    floor: float
    weight: float = 1.0

    @classmethod
    def of(cls, network: Network, node: str, given: Iterable[str]) -> ConditionalMixture:
        own, joint = network[node], np.ones(1)
        if not all(isinstance(network[name], Mixture) for name in (*given, node)):
            raise ValueError(f"{node!r} or a parent of it has arrows already. Give all the arrows in one variant.")
        for name in (*given, node):
            links = network[name].links.T
            joint = joint[..., None, :] * ((1 - SMOOTHING) * links + SMOOTHING / len(links))
        return cls(node, (*own.parents, *given), own.states, joint, own.floor, own.weight)

    def predicted(self, network: Network, floor: float) -> np.ndarray:
        probs = self.joint @ network.value(self.parents[0]).T
        return with_floor(probs / probs.sum(-2, keepdims=True), floor)

    def resting(self, network: Network) -> np.ndarray:
        probs = self.joint @ network[self.parents[0]].classifier.base_rate
        return probs / probs.sum(-1, keepdims=True)


def _is_mixed(cpd: CPD) -> bool:
    return isinstance(cpd, Mixture | ConditionalMixture)


def _attributes(task: Task, names: Iterable[str]) -> tuple[str, ...]:
    """The names as the table spells them."""
    names, known = list(names), task.table.attributes
    found = positions(names, known)
    if (found < 0).any():
        raise unknown("an attribute of the table", names[found.argmin()], known)
    return tuple(known[at] for at in found)


def _linked(network: Network, names: Iterable[str]) -> list[str]:
    return [name for name in names if name in network["z"].links]


def _one_of(task: Task, classes: Sequence[Any], names: Sequence[str]) -> np.ndarray:
    """(classes, names and then "none") of p(state | class), or NaN where that is unknown."""
    links = task.links(classes)
    has = np.column_stack([links[name] for name in names])
    counts = np.nansum(has, 1)
    if counts.max() > 1:
        raise ValueError(f"{classes[counts.argmax()]!r} has several of {listing(names)}, so they are not exclusive.")
    has[counts == 1] = np.nan_to_num(has[counts == 1])  # one that is present rules the unknown ones out
    return np.column_stack([has, 1 - has.sum(1)])


def _detector(network: Network, task: Task, training: Training, node: str, states: tuple[str, ...]) -> CPD:
    """One detector for the whole group, of the same kind as those of its members."""
    old, links = network[states[0]], _one_of(task, task.seen, states[:-1])
    members = states[:-1]
    if any(n not in network or network.discrete_parents(network[n]) or set(network.graph[n]) - {"z"} for n in members):
        raise ValueError(f"{listing(states[:-1])} have been edited already. Make exclusive the first variant.")
    if isinstance(old, Mixture):
        filled = np.where(np.isnan(links), np.nanmean(links, 0), links)
        return Mixture(node, filled, *old.parents, states=states, floor=old.floor).tempered(old.weight)
    if not isinstance(old, Classifier):
        return Table(node, np.nanmean(links, 0), states=states)
    labels = np.where(np.isnan(links).any(1), None, np.array(states, object)[links.argmax(1)])
    data = {"x": training.X, node: labels[task.table.select(task.seen).index(training.y)]}
    alone = Network([Input("x"), Classifier(node, old.learner, states=states, floor=old.floor)])
    return alone.fit(data, weights=training.weights)[node].tempered(old.weight)
