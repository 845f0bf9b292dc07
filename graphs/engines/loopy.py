"""Loopy belief propagation: exact on trees, and often close elsewhere."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import reduce

import numpy as np

from graphs.engines.exact.operations import ROWS, Axes, Contraction
from graphs.engines.marginal import Iterative, local_evidence
from graphs.engines.protocol import Problem
from graphs.factor import Factor
from graphs.potential import Potential, peak


@dataclass(frozen=True)
class Loopy(Iterative):
    """Passes all messages at once until no log-message moves by ``tolerance``.

    Rows that have not settled after ``undamped`` iterations go on with half steps, which ends most oscillations.
    """

    iterations: int = 200
    tolerance: float = 1e-9
    undamped: int = 40

    def settle(self, problem: Problem) -> tuple[Mapping[str, np.ndarray], np.ndarray]:
        starts = np.cumsum([0, *problem.sizes.values()])
        slots = {node: np.arange(*starts[i : i + 2]) for i, node in enumerate(problem.sizes)}
        local = np.concatenate(list(local_evidence(problem).values()))  # (all nodes' states, rows)
        groups = [_Group(factors, slots, local.shape) for factors in _by_shape(problem.factors)]
        result, active = np.empty_like(local), np.arange(problem.rows)
        change = np.full(problem.rows, np.inf if groups else 0)
        for iteration in range(self.iterations + 1):
            # True zeros are counted apart, so that a message can be taken out of a total again.
            totals, zeros = _split(local)
            for group in groups:
                group.add_to(totals, zeros)
            result[:, active] = np.where(zeros > 0, -np.inf, totals)
            moving = change >= self.tolerance
            if not moving.any() or iteration == self.iterations:
                break
            if moving.mean() < 0.75:
                active, local, totals, zeros = active[moving], local[:, moving], totals[:, moving], zeros[:, moving]
                for group in groups:
                    group.keep(moving)
                moving = moving[moving]
            change = np.max([group.update(totals, zeros, iteration >= self.undamped) for group in groups], 0)
        converged = np.ones(problem.rows, dtype=bool)
        converged[active[moving]] = False
        return {node: result[slot] for node, slot in slots.items()}, converged


class _Group:
    """Factors of one shape, stacked, with the log-message (factors, states, rows) to each of their nodes."""

    def __init__(self, factors: Sequence[Factor], slots: Mapping[str, np.ndarray], shape: tuple[int, ...]) -> None:
        from scipy.sparse import identity

        first = factors[0]
        self.table = Potential(np.array([factor.potential.logs() for factor in factors])).tightened()
        self.axes: Axes = ("factors", *range(len(first.nodes)), *[ROWS] * first.per_row)
        self.sizes = dict(zip(self.axes, self.table.array.shape, strict=True))
        self.slots = [
            np.array([slots[node] for node in nodes]) for nodes in zip(*(f.nodes for f in factors), strict=True)
        ]
        self.scatter = [identity(shape[0], format="csr")[slot.ravel()].T.tocsr() for slot in self.slots]
        self.messages = [np.zeros((*slot.shape, shape[1])) for slot in self.slots]

    def add_to(self, totals: np.ndarray, zeros: np.ndarray) -> None:
        for scatter, message in zip(self.scatter, self.messages, strict=True):
            finite, zero = _split(message.reshape(-1, message.shape[-1]))
            totals += scatter @ finite
            zeros += scatter @ zero

    def keep(self, rows: np.ndarray) -> None:
        self.messages = [message.compress(rows, -1) for message in self.messages]
        if ROWS in self.axes:
            self.table = self.table.map(lambda array: array.compress(rows, -1))

    def update(self, totals: np.ndarray, zeros: np.ndarray, damped: bool) -> np.ndarray:
        """Send new messages, and give the largest change in each row."""
        incoming = []
        for slot, message in zip(self.slots, self.messages, strict=True):
            finite, zero = _split(message)
            incoming.append(
                Potential(_scaled(np.where(zeros[slot] > zero, -np.inf, totals[slot] - finite))).tightened()
            )
        changes = []
        for to, old in enumerate(self.messages):
            product, axes = self.table, self.axes
            for other in set(range(len(incoming))) - {to}:
                step = Contraction(axes, ("factors", other, ROWS), set(axes) - {other}, self.sizes, maximise=False)
                product, axes = step(product, incoming[other]), step.axes
            new = self.messages[to] = _scaled((product.logs() + old) / 2 if damped else product.logs())
            changes.append(np.abs(new.clip(min=-700) - old.clip(min=-700)).max((0, 1)))
        return np.max(changes, 0)


def _by_shape(factors: Sequence[Factor]) -> list[list[Factor]]:
    """The factors over several nodes, grouped by shape. Two over the same nodes would be a loop, so they merge."""
    same_nodes: dict[frozenset[str], list[Factor]] = defaultdict(list)
    for factor in factors:
        if len(factor.nodes) > 1:
            same_nodes[frozenset(factor.nodes)].append(factor)
    groups: dict[tuple[object, ...], list[Factor]] = defaultdict(list)
    for same in same_nodes.values():
        nodes, per_row = same[0].nodes, any(factor.per_row for factor in same)
        logs = reduce(np.add, (factor.logs_over(nodes) for factor in same))
        groups[same[0].shape, per_row].append(Factor(nodes, Potential(logs if per_row else logs[..., 0])))
    return list(groups.values())


def _split(logs: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    zero = logs == -np.inf
    return np.where(zero, 0.0, logs), zero.astype(np.float32)


def _scaled(logs: np.ndarray) -> np.ndarray:
    return logs - peak(logs, 1)
