"""Mean field: the closest distribution in which all nodes are independent, by coordinate ascent."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from graphs.engines.marginal import Iterative, local_evidence, log_normalised
from graphs.engines.protocol import Problem
from graphs.errors import Refusal, listing


@dataclass(frozen=True)
class MeanField(Iterative):
    """Updates one node at a time, until no probability moves by ``tolerance``. It tends to be too sure."""

    iterations: int = 200
    tolerance: float = 1e-7

    def settle(self, problem: Problem) -> tuple[Mapping[str, np.ndarray], np.ndarray]:
        around = _neighbourhoods(problem)
        local = local_evidence(problem)
        logs = {node: log_normalised(each, 0) for node, each in local.items()}
        probs = {node: np.exp(each) for node, each in logs.items()}
        order = sorted(around, key=lambda node: -len(around[node]))  # hubs first, to hear all the local evidence
        converged = np.zeros(problem.rows, dtype=bool)
        for _ in range(self.iterations):
            change = np.zeros(problem.rows)
            for node in order:
                expected = sum((_expected(table, others, probs) for table, others in around[node]), local[node])
                logs[node] = log_normalised(expected, 0)
                old, probs[node] = probs[node], np.exp(logs[node])
                change = np.maximum(change, np.abs(probs[node] - old).max(0))
            if (converged := change < self.tolerance).all():
                break
        return logs, converged


def _neighbourhoods(problem: Problem) -> dict[str, list[tuple[np.ndarray, list[str]]]]:
    """For each node, its shared log-factors as (states, *states of the others, rows or 1), and those others."""
    around = defaultdict(list)
    shared = [(f, owner) for f, owner in zip(problem.factors, problem.owners, strict=True) if len(f.nodes) > 1]
    if hard := dict.fromkeys(owner for factor, owner in shared if factor.potential.logs().min() == -np.inf):
        raise Refusal(
            f"Mean field cannot work with the 0/1 links of {listing(hard)}: under independence, every state would "
            "be impossible. Soften them first, with network.soften(0.01)."
        )
    for factor, _ in shared:
        for node in factor.nodes:
            others = [other for other in factor.nodes if other != node]
            around[node].append((np.ascontiguousarray(factor.logs_over([node, *others])), others))
    return around


def _expected(table: np.ndarray, others: list[str], probs: Mapping[str, np.ndarray]) -> np.ndarray:
    for other in reversed(others):
        constant = table.shape[-1] == 1
        table = table[..., 0] @ probs[other] if constant else np.einsum("...kr,kr->...r", table, probs[other])
    return table
