"""p(a): what the attribute layer believes before it sees an input.

A signature divides by it. It is worked out from the network at rest, in which every classifier returns its base
rate, so it follows each edit. The promise is that such classifiers leave the class at its prior.
"""

from __future__ import annotations

from collections import Counter
from typing import TYPE_CHECKING

import numpy as np

from graphs.cpds import CPD, Signature, Table
from graphs.cpds.signature import ratio_factors
from graphs.engines.exact import Exact
from graphs.engines.protocol import Problem
from graphs.errors import TooLarge
from graphs.factor import Factor
from graphs.potential import Potential

if TYPE_CHECKING:
    from graphs.network import Network

Belief = tuple[tuple[str, ...], np.ndarray]  # some attributes, and p(a | them) shaped like a table


def resting_beliefs(network: Network, signature: Signature) -> tuple[dict[str, Belief], Factor | None]:
    """p(aₘ | its parents among the attributes) for each attribute, and a correction to their product.

    The product is the whole of p(a) unless attributes share a cause that is not an attribute. Then a factor over
    the class makes up the difference; under 0/1 links, the two together divide by the true joint p(a).
    """
    beliefs: dict[str, Belief] = {name: ((), probs) for name, probs in signature.attribute_priors.items()}
    derived = [name for name in signature.links if name not in beliefs]
    resting = at_rest(network, derived)
    given = {name: tuple(p for p in resting[name].parents if p in signature.links) for name in derived}
    hidden = []
    for name in derived:
        cpd = resting[name]
        if isinstance(cpd, Table) and cpd.probs is not None and cpd.complete and cpd.parents == given[name]:
            beliefs[name] = given[name], cpd.probs
        else:
            hidden.append(name)
    if not hidden:
        return beliefs, None

    problem = type(network)(resting.values()).problem(resting)
    for name, joint in zip(hidden, _joints(problem, [(*given[name], name) for name in hidden]), strict=True):
        totals = joint.sum(-1, keepdims=True)
        beliefs[name] = (
            given[name],
            np.where(totals > 0, joint / totals.clip(min=1e-300), 1 / joint.shape[-1]),
        )

    children = Counter(parent for cpd in resting.values() for parent in cpd.parents)
    private = all(
        children[node] == 1 and not any(parent in signature.links for parent in cpd.parents)
        for node, cpd in resting.items()
        if node not in signature.links
    )
    if private or signature.attribute_priors:
        return beliefs, None
    return beliefs, _correction(problem, signature, beliefs)


def at_rest(network: Network, nodes: list[str]) -> dict[str, CPD]:
    """The resting CPDs of these nodes and of all that they depend on."""
    resting: dict[str, CPD] = {}
    waiting = nodes[::-1]
    while waiting:
        if (node := waiting.pop()) not in resting:
            resting[node] = network[node].at_rest(network)
            waiting += resting[node].parents
    return resting


def _joints(problem: Problem, scopes: list[tuple[str, ...]]) -> list[np.ndarray]:
    if all(len(scope) == 1 for scope in scopes):
        return [each.weights.weights()[:, 0] for each in Exact().marginals(problem, [s[0] for s in scopes])]
    return Exact().expected_counts(problem, scopes, np.ones(1))


def _correction(rest: Problem, signature: Signature, beliefs: dict[str, Belief]) -> Factor:
    """1 / E[∏ₘ p(aₘ | z) / p(aₘ)] for each class, the expectation taken at rest."""
    node = signature.node
    ratios = [f for name, link in signature.links.items() for f in ratio_factors(node, name, link, *beliefs[name])]
    factors = (*rest.factors, *ratios)
    sizes = {**rest.sizes, node: len(signature.states)}
    problem = Problem(factors, (node,) * len(factors), sizes, 1, len(factors), len(factors))
    try:
        logs = Exact().joint(problem, (node,)).weights.logs()[:, 0]
    except TooLarge as error:
        raise TooLarge(
            f"p(a) is out of reach: the attributes of {node!r} share too many causes. Give the signature "
            "attribute_priors."
        ) from error
    return Factor((node,), Potential(np.where(logs > -np.inf, -logs, 0.0)))
