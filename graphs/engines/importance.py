"""Sequential importance sampling."""

from __future__ import annotations

import math
from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

import networkx as nx
import numpy as np

from graphs.engines.exact.tracing import draw
from graphs.engines.protocol import Answer, Problem
from graphs.errors import as_count
from graphs.factor import Factor
from graphs.potential import Potential, log, log_sum, peak


@dataclass(frozen=True)
class Importance:
    """Draws each node in proportion to the factors that it completes, and weights the draw by their total.

    Well-connected nodes go first, after their own ancestors: a class is drawn before its attributes, which then
    agree with it. A row with fewer than ``enough`` effective samples counts as not converged.
    """

    samples: int = 2000
    seed: int = 0
    enough: float = 20

    def joint(self, problem: Problem, targets: tuple[str, ...]) -> Answer:
        return self._estimates(problem, [targets])[0]

    def marginals(self, problem: Problem, nodes: Sequence[str]) -> list[Answer]:
        return self._estimates(problem, [(node,) for node in nodes])

    def _estimates(self, problem: Problem, scopes: Sequence[tuple[str, ...]]) -> list[Answer]:
        samples = as_count(self.samples, "samples")
        order, rng, parts = _order(problem), np.random.default_rng(self.seed), []
        wanted = {node for scope in scopes for node in scope}
        for chunk in problem.chunks(samples * (len(order) + max(problem.sizes.values(), default=1))):
            chosen, log_weights = _draws(chunk, order, wanted, samples, rng)
            top = peak(log_weights, 1)
            weights = np.exp(log_weights - top)
            effective = weights.sum(1) ** 2 / (weights**2).sum(1).clip(min=1)
            totals = [_totals(weights, [(chosen[node], problem.sizes[node]) for node in scope]) for scope in scopes]
            parts.append((effective, *(log(total / samples) + top[:, 0] for total in totals)))
        effective, *found = (np.concatenate(each, -1) for each in zip(*parts, strict=True))
        diagnostics = {"effective_samples": effective, "converged": effective >= self.enough}
        return [Answer(Potential(logs), absolute=True, diagnostics=diagnostics) for logs in found]


def _order(problem: Problem) -> list[str]:
    graph = nx.DiGraph()
    graph.add_nodes_from(problem.sizes)
    graph.add_edges_from((node, f.head) for f in problem.factors if f.head for node in f.nodes if node != f.head)
    degree = Counter(node for factor in problem.factors for node in factor.nodes)
    place = {node: i for i, node in enumerate(nx.topological_sort(graph))}
    order: dict[str, None] = {}
    for node, _ in degree.most_common():
        if node not in order:
            order |= dict.fromkeys([*sorted(nx.ancestors(graph, node), key=place.__getitem__), node])
    return list(order)


def _draws(
    problem: Problem, order: list[str], wanted: set[str], samples: int, rng: np.random.Generator
) -> tuple[dict[str, np.ndarray], np.ndarray]:
    """Each node's state positions, and the log-weights, all shaped (rows, samples)."""
    place = {node: i for i, node in enumerate(order)}
    completed: dict[str, list[Factor]] = defaultdict(list)
    needed, log_weights = set(wanted), np.zeros((problem.rows, samples))
    for factor in problem.factors:
        if not factor.nodes:
            log_weights += factor.logs_over(())[:, None]
            continue
        *earlier, last = sorted(factor.nodes, key=place.__getitem__)
        completed[last].append(factor)
        needed.update(earlier)
    chosen: dict[str, np.ndarray] = {}
    for node in order:
        logs = np.zeros((problem.sizes[node], problem.rows, samples))
        for factor in completed[node]:
            others = [other for other in factor.nodes if other != node]
            table = factor.logs_over([node, *others])
            cells = np.arange(table.shape[-1])[:, None]
            for other, stride in zip(others, np.cumprod(table.shape[:1:-1])[::-1], strict=True):
                cells = cells + stride * chosen[other]
            logs += table.reshape(len(table), -1).take(cells, 1)
        log_weights += log_sum(logs, 0)
        if node in needed:
            chosen[node] = draw(logs, rng)
    return chosen, log_weights


def _totals(weights: np.ndarray, draws: Sequence[tuple[np.ndarray, int]]) -> np.ndarray:
    """The weight in each joint state of some nodes, shaped (*states of each, rows)."""
    shape, cells = [*(size for _, size in draws), len(weights)], np.zeros(weights.shape, dtype=int)
    for positions, size in draws:
        cells = cells * size + positions
    cells = cells * len(weights) + np.arange(len(weights))[:, None]
    return np.bincount(cells.ravel(), weights.ravel(), math.prod(shape)).reshape(shape)
