"""What to ask next: the nodes whose answers would say most about a target."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

import numpy as np

from graphs.cpds.base import as_names
from graphs.cpds.table import slipped
from graphs.engines import Exact, Problem
from graphs.evidence import Findings, pairs
from graphs.factor import Factor
from graphs.potential import Potential
from graphs.results import Tabular

if TYPE_CHECKING:
    import pandas as pd

    from graphs.network import Network


@dataclass(frozen=True, eq=False, repr=False)
class Questions(Tabular):
    """``information`` (rows, nodes) is what each node's answer is expected to tell of the target, in bits."""

    target: str
    nodes: tuple[str, ...]
    information: np.ndarray

    @property
    def best(self) -> np.ndarray:
        """(rows,) of the node to ask about."""
        return np.array(self.nodes)[self.information.argmax(1)]

    def ranking(self, row: int = 0) -> pd.Series:
        """One row's nodes, the most informative first."""
        return self.to_frame().iloc[row].sort_values(ascending=False, kind="stable").rename("bits")

    def to_frame(self) -> pd.DataFrame:
        import pandas as pd

        return pd.DataFrame(self.information, columns=self.nodes).rename_axis("row")


def ask_next(
    network: Network,
    target: str,
    nodes: str | Iterable[str] | None = None,
    evidence: Findings = None,
    likelihood: Findings = None,
    *,
    error: float = 0.0,
) -> Questions:
    """The mutual information between the target and an answer about each node, by default every other one.

    An answer is wrong with probability ``error``, and then names any other state alike.
    """
    if not 0 <= error <= 1:
        raise ValueError(f"error is the probability of a wrong answer, from 0 to 1; got {error}.")
    asked = tuple(node for node in network.discrete if node != target) if nodes is None else as_names(nodes)
    if not asked:
        raise ValueError(f"There is no node to ask about besides {target!r}.")
    evidence, likelihood = pairs(evidence), pairs(likelihood)
    beliefs = network.query(target, evidence, likelihood).probs
    problem = network.problem([target, *asked], evidence, likelihood)
    by_size = defaultdict(list)
    for node in asked:
        by_size[problem.sizes[node]].append(node)
    parts, done = [], 0
    for chunk in problem.chunks(sum(problem.sizes[node] for node in asked), 2**19):
        found = _information(chunk, target, beliefs[done : done + chunk.rows], list(by_size.values()), error)
        parts.append(np.column_stack([found[node] for node in asked]))
        done += chunk.rows
    return Questions(target, asked, np.concatenate(parts).clip(min=0))


def _information(
    problem: Problem, target: str, beliefs: np.ndarray, groups: list[list[str]], error: float
) -> dict[str, np.ndarray]:
    """H(answer) − Σₖ p(k) H(answer | k), with one pass of marginals for each state k of the target."""
    nodes = [node for group in groups for node in group]
    memo = problem.memo.setdefault(("clamped", target), {})
    overall = [np.zeros((len(group), problem.sizes[group[0]], problem.rows)) for group in groups]
    spread = [np.zeros((len(group), problem.rows)) for group in groups]
    for state, belief in zip(np.eye(beliefs.shape[1]), beliefs.T, strict=True):
        clamp = Factor([target], Potential(state, 0.0))
        clamped = replace(problem, factors=(*problem.factors, clamp), owners=(*problem.owners, target), memo=memo)
        found = dict(zip(nodes, Exact().marginals(clamped, nodes), strict=True))
        for group, mean, entropy in zip(groups, overall, spread, strict=True):
            probs = np.array([found[node].weights.weights() for node in group])
            answers = slipped(probs, error, axis=1) if error else probs
            mean += belief * answers
            entropy += belief * _entropy(answers)
    bits = [row for mean, entropy in zip(overall, spread, strict=True) for row in _entropy(mean) - entropy]
    return dict(zip(nodes, bits, strict=True))


def _entropy(probs: np.ndarray) -> np.ndarray:
    return -np.einsum("nsr,nsr->nr", probs, np.log2(probs.clip(min=1e-300)))
