"""The questions that a network answers, each for all rows at once.

``evidence`` gives a node one state, or one for each row with None where it is unobserved. ``likelihood`` gives a
node a weight for each state, shaped (states,) or (rows, states); the weights multiply the joint.
"""

from __future__ import annotations

import itertools
import math
import warnings
from collections.abc import Iterable
from dataclasses import replace
from typing import TYPE_CHECKING, Literal

import networkx as nx
import numpy as np

from graphs.cpds import Computed
from graphs.cpds.base import States, as_names
from graphs.engines import Answer, Engine, Exact, Plan, Problem, resolve_engine
from graphs.errors import NotConverged, Refusal, TooLarge, as_count, listing
from graphs.evidence import Findings
from graphs.impossibility import impossible_rows
from graphs.potential import Potential
from graphs.results import Assignments, Marginals, Posterior, Scores

if TYPE_CHECKING:
    from graphs.network import Network

Impossible = Literal["raise", "nan"]

MOST_JOINT_STATES = 2**22


def query(
    network: Network,
    nodes: str | Iterable[str],
    evidence: Findings = None,
    likelihood: Findings = None,
    *,
    engine: str | Engine = "exact",
    impossible: Impossible = "raise",
) -> Posterior:
    """The posterior of one node, or the joint posterior of several.

    A row of probability 0 raises ``ImpossibleEvidence``, or with ``impossible="nan"`` holds NaN.
    """
    targets, solver = _targets(nodes), resolve_engine(engine)
    if isinstance(network[targets[0]], Computed) and len(targets) == 1 and evidence is None and likelihood is None:
        return Posterior(targets, network.states(targets[0]), Potential.of(network.value(targets[0]).T.copy()))
    problem = network.problem(targets, evidence, likelihood)
    result = _posterior(targets, _joint_states(network, targets), solver.joint(problem, targets))
    _review(problem, result, solver, impossible)
    return result


def marginals(
    network: Network,
    nodes: str | Iterable[str] | None = None,
    evidence: Findings = None,
    likelihood: Findings = None,
    *,
    engine: str | Engine = "exact",
    impossible: Impossible = "raise",
) -> Marginals:
    """The posterior of each of some nodes, by default every discrete one, in one pass."""
    targets, solver = _targets(network.discrete if nodes is None else nodes), resolve_engine(engine)
    problem = network.problem(targets, evidence, likelihood)
    if hasattr(solver, "marginals"):
        answers = solver.marginals(problem, targets)
    else:
        answers = [solver.joint(problem, (node,)) for node in targets]
    found = {n: _posterior((n,), network.states(n), each) for n, each in zip(targets, answers, strict=True)}
    _review(problem, found[targets[0]], solver, impossible)
    return Marginals(found)


def scores(
    network: Network,
    nodes: str | Iterable[str],
    evidence: Findings = None,
    likelihood: Findings = None,
    *,
    engine: str | Engine = "exact",
) -> Scores:
    """log Z(x, evidence, state): the posterior before it is normalised, for ranking rows under one state."""
    targets = _targets(nodes)
    states = _joint_states(network, targets)
    logs = _absolute(network.problem(targets, evidence, likelihood), targets, engine)
    return Scores(targets, states, logs.reshape(-1, logs.shape[-1]).T)


def log_evidence(
    network: Network,
    evidence: Findings = None,
    likelihood: Findings = None,
    *,
    engine: str | Engine = "exact",
) -> np.ndarray:
    """(rows,) of log Z(x, evidence) − log Z(x), the log-probability of the evidence: −∞ where it is impossible."""
    with np.errstate(invalid="ignore"):
        logs = _absolute(network.problem((), evidence, likelihood), (), engine)
        return np.where(logs > -np.inf, logs - _absolute(network.problem(()), (), engine), -np.inf)


def most_probable(
    network: Network,
    nodes: str | Iterable[str] | None = None,
    evidence: Findings = None,
    likelihood: Findings = None,
    *,
    engine: str | Exact = "exact",
    impossible: Impossible = "raise",
) -> Assignments:
    """The most probable joint state of every discrete node; or of ``nodes``, with the others summed out."""
    if nodes is None:
        found = _assignments(network, evidence, likelihood, engine, impossible, 1, None)
        return replace(
            found, positions={n: p[:, 0] for n, p in found.positions.items()}, log_probs=found.log_probs[:, 0]
        )
    joint = query(network, nodes, evidence, likelihood, engine=engine, impossible=impossible)
    best = np.unravel_index(joint.log_probs.argmax(1), network.shape(joint.nodes))
    return Assignments(
        {node: network.states(node) for node in joint.nodes},
        {node: np.where(joint.impossible, -1, each) for node, each in zip(joint.nodes, best, strict=True)},
        joint.log_probs.max(1),
    )


def sample(
    network: Network,
    draws: int = 1,
    evidence: Findings = None,
    likelihood: Findings = None,
    *,
    seed: int | np.random.Generator | None = None,
    engine: str | Exact = "exact",
    impossible: Impossible = "raise",
) -> Assignments:
    """Exact draws of every discrete node from each row's posterior."""
    return _assignments(
        network, evidence, likelihood, engine, impossible, as_count(draws, "draws"), np.random.default_rng(seed)
    )


def plan(network: Network, nodes: str | Iterable[str], evidence: Findings = None, likelihood: Findings = None) -> Plan:
    """How the exact engine would answer a query. Print it for the order, the cost and the peak memory."""
    targets = _targets(nodes)
    return Exact().plan(network.problem(targets, evidence, likelihood), targets)


def d_separated(
    network: Network, first: str | Iterable[str], second: str | Iterable[str], given: str | Iterable[str] = ()
) -> bool:
    """Whether the arrows alone make two sets of nodes independent, given a third and the inputs.

    Sensors are always observed, and a node that is not normalised counts as having an observed child.
    """
    first, second, observed = ({network[node].node for node in as_names(each)} for each in (first, second, given))
    observed |= set(network).difference(network.discrete)
    if clash := (first & second) | ((first | second) & observed):
        raise ValueError(f"{listing(clash)} cannot be tested: it is observed, or on both sides.")
    graph = nx.DiGraph(network.graph)
    children = [(node, (node, "child")) for node in network.discrete if not network[node].normalised]
    graph.add_edges_from(children)
    return nx.is_d_separator(graph, first, second, observed.union(child for _, child in children))


def _targets(nodes: str | Iterable[str]) -> tuple[str, ...]:
    targets = as_names(nodes)
    if not targets or len(set(targets)) < len(targets):
        raise ValueError(f"A query needs at least one node, and each only once; got {list(targets)}.")
    return targets


def _joint_states(network: Network, targets: tuple[str, ...]) -> States:
    states = [network.states(node) for node in targets]
    if math.prod(map(len, states)) > MOST_JOINT_STATES:
        raise TooLarge(f"{listing(targets)} have over {MOST_JOINT_STATES:,} joint states. Ask for their marginals.")
    return states[0] if len(states) == 1 else tuple(itertools.product(*states))


def _posterior(nodes: tuple[str, ...], states: States, answer: Answer) -> Posterior:
    weights = Potential(answer.weights.array.reshape(len(states), -1), answer.weights.span)
    return Posterior(nodes, states, weights if answer.normalised else weights.normalised()[0], answer.diagnostics)


def _review(problem: Problem, result: Posterior, engine: Engine, impossible: Impossible) -> None:
    """Raise for impossible rows, and warn of rows that an approximate engine did not settle."""
    impossible_rows(problem, result.impossible, impossible, certain=isinstance(engine, Exact))
    if "converged" in result.diagnostics and (loose := ~result.diagnostics["converged"] & ~result.impossible).any():
        message = f"{engine} did not converge in {loose.sum():,} of {len(loose):,} rows; see the result's diagnostics."
        warnings.warn(message, NotConverged, stacklevel=3)


def _absolute(problem: Problem, targets: tuple[str, ...], engine: str | Engine) -> np.ndarray:
    answer = resolve_engine(engine).joint(problem, targets)
    if not answer.absolute:
        raise Refusal(f"{engine} gives only normalised posteriors. Use 'exact', 'enumeration' or 'importance'.")
    return answer.weights.logs()


def _assignments(
    network: Network,
    evidence: Findings,
    likelihood: Findings,
    solver: str | Exact,
    impossible: Impossible,
    draws: int,
    rng: np.random.Generator | None,
) -> Assignments:
    if not isinstance(engine := resolve_engine(solver), Exact):
        raise Refusal(f"Only the exact engine gives whole assignments, and {solver} is not it.")
    problem = network.problem(network.discrete, evidence, likelihood)
    log_total = engine.joint(problem, ()).weights.logs()
    empty = log_total == -np.inf
    impossible_rows(problem, empty, impossible, certain=True)
    chosen = engine.assignments(problem, draws, rng)
    logs = np.tile(np.where(empty, np.nan, -log_total), (draws, 1))
    for factor in problem.factors:
        index = (*(chosen[node] for node in factor.nodes), *[np.arange(problem.rows)] * factor.per_row)
        logs += Potential(factor.potential.array[index], factor.potential.span).logs()
    positions = {node: np.where(empty, -1, chosen[node]).T for node in network.discrete}
    return Assignments({node: network.states(node) for node in positions}, positions, logs.T)
