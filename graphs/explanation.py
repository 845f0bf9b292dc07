"""Why one state rather than another: what each neighbour of a node adds to the log-odds."""

from __future__ import annotations

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np

from graphs.cpds import Signature
from graphs.engines import Exact, Problem
from graphs.evidence import UNOBSERVED, Findings, pairs, state_positions
from graphs.factor import connected_parts
from graphs.resting import resting_beliefs
from graphs.results import Tabular, named

if TYPE_CHECKING:
    import pandas as pd

    from graphs.network import Network


@dataclass(frozen=True, eq=False, repr=False)
class Explanation(Tabular):
    """log_odds = prior + Σ contributions + remainder, of ``state`` against ``against``, in each row.

    Attributes
    ----------
    parts, contributions
        The node's attributes and children; and (rows, parts) of how far the log-odds would fall without each.
    prior
        (rows,) of the log-odds without any of them.
    remainder
        (rows,) of what the parts do only together. It is 0 where they are independent given the node.
    """

    node: str
    state: np.ndarray
    against: np.ndarray
    log_odds: np.ndarray
    prior: np.ndarray
    parts: tuple[str, ...]
    contributions: np.ndarray
    remainder: np.ndarray

    def strongest(self, row: int = 0, count: int = 10) -> pd.Series:
        """The largest contributions in one row, for or against."""
        import pandas as pd

        order = np.argsort(-np.abs(self.contributions[row]), kind="stable")[:count]
        name = f"{self.state[row]} against {self.against[row]}"
        return pd.Series(self.contributions[row], self.parts, name=name).iloc[order]

    def to_frame(self) -> pd.DataFrame:
        import pandas as pd

        numbers = np.column_stack([self.log_odds, self.prior, self.contributions, self.remainder])
        index = pd.MultiIndex.from_arrays(
            [range(len(numbers)), self.state, self.against], names=["row", self.node, "against"]
        )
        return pd.DataFrame(numbers, index, ["(log-odds)", "(prior)", *self.parts, "(remainder)"])


def explain(
    network: Network,
    node: str,
    state: Any = None,
    against: Any = None,
    evidence: Findings = None,
    likelihood: Findings = None,
) -> Explanation:
    """What each of a node's attributes or children adds to the log-odds of one state against another.

    Each state is one for all rows or one for each; by default, the most probable and the best of the others.
    """
    evidence, likelihood = pairs(evidence), pairs(likelihood)
    posterior = network.query(node, evidence, likelihood)
    logs, rows = posterior.log_probs, np.arange(len(posterior.log_probs))
    if len(posterior.states) < 2:
        raise ValueError(f"{node!r} has only one state, so there is nothing to explain.")
    first, second = (_positions(network, node, given, len(rows)) for given in (state, against))
    first = np.where(first == UNOBSERVED, _best_but(logs, second), first)
    second = np.where(second == UNOBSERVED, _best_but(logs, first), second)
    problem = network.problem([node], evidence, likelihood)

    def log_odds(positions: Sequence[int]) -> np.ndarray:
        if not any(node in problem.factors[i].nodes for i in positions):
            return np.zeros(len(rows))
        weights = Exact().joint(problem.only(positions), (node,)).weights.logs()
        return weights[first, rows] - weights[second, rows]

    sources = _sources(problem, node, network[node].links if isinstance(network[node], Signature) else ())
    contributions, prior = {part: np.zeros(len(rows)) for part in sources.values()}, np.zeros(len(rows))
    with np.errstate(invalid="ignore"):  # evidence that rules a state out makes some log-odds infinite
        scopes = [factor.nodes for factor in problem.factors]
        for branch in connected_parts(range(len(scopes)), scopes, [node]):  # branches add up, given the node
            whole = log_odds(branch)
            prior += log_odds([i for i in branch if i not in sources])
            for part in {sources[i] for i in branch if i in sources}:
                contributions[part] += whole - log_odds([i for i in branch if sources.get(i) != part])
        for attribute, shift in _corrections(network, node).items():
            if attribute is None:
                prior -= shift[first] - shift[second]
            else:
                contributions[attribute] += shift[first] - shift[second]
        total = logs[rows, first] - logs[rows, second]
        table = np.array(list(contributions.values())).reshape(-1, len(rows)).T
        remainder = np.where(np.isfinite(total), total - prior - table.sum(1), 0.0)
    state, against = named(posterior.states, first), named(posterior.states, second)
    return Explanation(node, state, against, total, prior, tuple(contributions), table, remainder)


def _sources(problem: Problem, node: str, attributes: Collection[str]) -> dict[int, str]:
    """For each factor that brings the node evidence, the part that it counts for.

    A child's factors count for the child, and a signature's for the attribute that each names first. Evidence on
    the node itself counts under its own name.
    """
    sources = {}
    for i, (factor, owner) in enumerate(zip(problem.factors, problem.owners, strict=True)):
        if owner != node or i >= problem.stated:
            if node in factor.nodes:
                sources[i] = owner
        elif factor.nodes and factor.nodes[0] in attributes:
            sources[i] = factor.nodes[0]
    return sources


def _corrections(network: Network, node: str) -> dict[str | None, np.ndarray]:
    """Where attributes share a hidden cause, p(a) adds a log-factor over the class, which depends on the links.

    This gives the share of it that would go with each attribute, and under None the whole, which is no prior.
    """
    signature = network[node]
    if not isinstance(signature, Signature) or (whole := resting_beliefs(network, signature)[1]) is None:
        return {}
    shifts: dict[str | None, np.ndarray] = {None: whole.log_values}
    for name, link in signature.links.items():
        without = resting_beliefs(network, signature.with_links({name: np.full_like(link, np.nan)}))[1]
        shifts[name] = whole.log_values - (without or whole).log_values
    return shifts


def _positions(network: Network, node: str, given: Any, rows: int) -> np.ndarray:
    positions = state_positions(node, given, network.states(node))
    if positions.shape not in ((), (rows,)):
        raise ValueError(f"Give one state of {node!r}, or one for each of the {rows} rows; got {len(positions)}.")
    return np.broadcast_to(positions, rows)


def _best_but(logs: np.ndarray, taken: np.ndarray) -> np.ndarray:
    return np.where(np.arange(logs.shape[1]) == taken[:, None], -np.inf, logs.clip(min=-1e300)).argmax(1)
