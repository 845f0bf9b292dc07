"""What the engines that iterate on single nodes' marginals have in common."""

from __future__ import annotations

import math
from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np

from graphs.engines.protocol import Answer, Problem
from graphs.errors import Refusal
from graphs.factor import Factor
from graphs.potential import Potential, log_sum

MOST_RUNS = 1024


class Iterative(ABC):
    """An engine that refines every node's marginal until none moves."""

    @abstractmethod
    def settle(self, problem: Problem) -> tuple[Mapping[str, np.ndarray], np.ndarray]:
        """Each node's log-weights (states, rows), and whether each row converged."""

    def marginals(self, problem: Problem, nodes: Sequence[str]) -> list[Answer]:
        entries = sum(sum(factor.shape) + math.prod(factor.shape) * factor.per_row for factor in problem.factors)
        parts = []
        for chunk in problem.chunks(entries, 2**19):
            logs, converged = self.settle(chunk)
            empty = np.any([each.max(0) == -np.inf for each in logs.values()], 0)
            parts.append((converged, *(np.where(empty, -np.inf, logs[node]) for node in nodes)))
        converged, *found = (np.concatenate(each, -1) for each in zip(*parts, strict=True))
        return [Answer(Potential(logs), diagnostics={"converged": converged}) for logs in found]

    def joint(self, problem: Problem, targets: tuple[str, ...]) -> Answer:
        """Several nodes by the chain rule: the rest given each state of the first."""
        if not targets:
            return Answer(Potential(np.zeros(problem.rows)))
        if (runs := math.prod(problem.sizes[node] for node in targets[:-1])) > MOST_RUNS:
            raise Refusal(f"{self} would run {runs:,} times for this joint. Ask for fewer nodes, or sample.")
        first = self.marginals(problem, targets[:1])[0]
        if len(targets) == 1:
            return first
        parts, converged = [], first.diagnostics["converged"]
        for state, weight in zip(np.eye(problem.sizes[targets[0]]), first.weights.array, strict=True):
            clamp = Factor(targets[:1], Potential(state, 0.0))
            clamped = replace(problem, factors=(*problem.factors, clamp), owners=(*problem.owners, targets[0]))
            rest = self.joint(clamped, targets[1:])
            parts.append(weight + log_normalised(rest.weights.array, tuple(range(len(targets) - 1))))
            converged = converged & rest.diagnostics["converged"]
        return Answer(Potential(np.array(parts)), diagnostics={"converged": converged})


def log_normalised(logs: np.ndarray, axis: int | tuple[int, ...]) -> np.ndarray:
    """Logs that sum to one along axes, or that stay all −∞."""
    total = np.expand_dims(log_sum(logs, axis), axis)
    return logs - np.where(total > -np.inf, total, 0)


def local_evidence(problem: Problem) -> dict[str, np.ndarray]:
    """For each node, the sum of the log-factors over it alone, shaped (states, rows)."""
    logs = {node: np.zeros((size, problem.rows)) for node, size in problem.sizes.items()}
    for factor in problem.factors:
        if len(factor.nodes) == 1:
            logs[factor.nodes[0]] += factor.logs_over(factor.nodes)
    return logs
