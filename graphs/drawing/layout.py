"""Where the nodes go: repeated nodes fold into plates, and everything stands in layers."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Collection, Hashable, Mapping
from dataclasses import dataclass
from itertools import pairwise
from typing import TYPE_CHECKING

import networkx as nx
import numpy as np

from graphs.cpds import Classifier, Computed

if TYPE_CHECKING:
    from graphs.network import Network

FEWEST_FOLDED, MOST_UNFOLDED = 8, 14  # nodes in a plate; nodes in a network that needs none
GAP, DOTS, MARGIN, LANE = 0.2, 0.4, 0.12, 0.05  # inches: between blocks, for "⋯", inside a plate, for an arrow


@dataclass(frozen=True)
class Block:
    """One node, or a plate of which only a few nodes are ``shown``."""

    members: tuple[str, ...]
    shown: tuple[str, ...]

    @property
    def folded(self) -> bool:
        return len(self.members) > 1


@dataclass(frozen=True)
class Layout:
    """Positions as (inches across, layer), and for an arrow that skips layers, the points that it passes."""

    positions: dict[str, tuple[float, int]]
    waypoints: dict[tuple[str, str], list[tuple[float, int]]]


def reads_upward(network: Network) -> bool:
    """Figure 2 has the image at the bottom; other networks have their causes at the top."""
    return any(isinstance(cpd, Classifier | Computed) for cpd in network.cpds)


def blocks(network: Network, fold: bool, keep: Collection[str]) -> list[Block]:
    """Every node in a block: a plate for those that repeat, and one of its own for each other."""
    graph = network.graph
    plates = _plates(network) if fold and len(network) > MOST_UNFOLDED else {}
    near_kept = {*keep, *(other for node in keep if node in plates for other in nx.all_neighbors(graph, node))}
    result = []
    for members in dict.fromkeys(plates.get(node, (node,)) for node in network):
        shown = dict.fromkeys([*members[:2], *(node for node in members if node in near_kept), members[-1]])
        result.append(Block(members, tuple(shown)))
    return result


def _plates(network: Network) -> dict[str, tuple[str, ...]]:
    """For each node that repeats, all its like: of one kind, with the same hubs and the same kinds of neighbour.

    Arrows between two nodes of one kind under the same hubs, as in a tree of attributes, do not set them apart.
    """
    graph = network.graph
    hubs = {node for node, degree in graph.degree if degree >= FEWEST_FOLDED}
    sides = {node: (set(graph.pred[node]), set(graph.succ[node])) for node in graph if node not in hubs}
    kinds = {node: (type(network[node]), *(frozenset(side & hubs) for side in sides[node])) for node in sides}
    alike = defaultdict(list)
    for node, kind in kinds.items():
        near = [frozenset(kinds[other] for other in side - hubs) - {kind} for side in sides[node]]
        if not graph.degree[node] or any(ties for each in (kind, *near[0], *near[1]) for ties in each[1:]):
            alike[kind, *near].append(node)
    return {node: tuple(nodes) for nodes in alike.values() if len(nodes) >= FEWEST_FOLDED for node in nodes}


def arrange(network: Network, parts: list[Block], widths: Mapping[str, float]) -> Layout:
    """Sugiyama's scheme: assign layers, give long arrows a lane in each, then pull each item to its neighbours."""
    block_of = {node: block for block in parts for node in block.members}
    depth: dict[Hashable, int] = _layers(network, block_of)
    extent: dict[Hashable, float] = {block: _width(block, widths) for block in parts}
    ties = nx.MultiGraph()
    ties.add_nodes_from(parts)
    lanes = {}
    for edge in network.graph.subgraph(widths).edges:
        start, end = (block_of[node] for node in edge)
        lanes[edge] = [(edge, layer) for layer in range(depth[start] + 1, depth[end])]
        depth |= {lane: lane[1] for lane in lanes[edge]}
        extent |= dict.fromkeys(lanes[edge], LANE)
        ties.add_edges_from(pairwise([start, *lanes[edge], end]))

    layers = [[item for item in ties if depth[item] == layer] for layer in range(max(depth.values()) + 1)]
    across = {item: x for layer in layers for item, x in _packed(layer, [0.0] * len(layer), extent).items()}
    for sweep in range(24):
        side = (-1, 1)[sweep % 2] if sweep < 16 else 0  # by one neighbouring layer to untangle, by both to settle
        for layer in layers[:: -side or 1]:
            near = {
                i: [across[n] for _, n in ties.edges(i) if (depth[n] - depth[i]) * side > 0 or not side] for i in layer
            }
            wish = {item: float(np.mean(near[item] or across[item])) for item in layer}
            layer.sort(key=wish.__getitem__)
            across |= _packed(layer, [wish[item] for item in layer], extent)

    positions = {}
    for block in parts:
        left = across[block] - extent[block] / 2 + MARGIN * block.folded
        for node in block.shown:
            left += DOTS * (block.folded and node == block.shown[-1])
            positions[node] = left + widths[node] / 2, depth[block]
            left += widths[node] + GAP
    return Layout(positions, {edge: [(across[lane], lane[1]) for lane in its] for edge, its in lanes.items()})


def _layers(network: Network, block_of: Mapping[str, Block]) -> dict[Hashable, int]:
    """One past the deepest parent; a root moves up to just before its first child."""
    quotient = nx.DiGraph((block_of[parent], block_of[child]) for parent, child in network.graph.edges)
    quotient.add_nodes_from(block_of.values())
    dag = nx.condensation(quotient)  # arrows may run both ways between two plates
    depth = {part: layer for layer, parts in enumerate(nx.topological_generations(dag)) for part in parts}
    depth |= {part: min(depth[child] for child in dag[part]) - 1 for part in dag if dag[part] and not dag.pred[part]}
    return {block: depth[part] for block, part in dag.graph["mapping"].items()}


def _width(block: Block, widths: Mapping[str, float]) -> float:
    return sum(widths[node] + GAP for node in block.shown) - GAP + (DOTS + 2 * MARGIN) * block.folded


def _packed(items: list[Hashable], wishes: list[float], extent: Mapping[Hashable, float]) -> dict[Hashable, float]:
    """The centres closest to the wishes at which the items, in this order, do not overlap."""
    from scipy.optimize import isotonic_regression

    sizes = np.array([extent[item] + GAP for item in items])
    tight = np.cumsum(sizes) - sizes / 2
    return dict(zip(items, isotonic_regression(wishes - tight).x + tight, strict=True)) if items else {}
