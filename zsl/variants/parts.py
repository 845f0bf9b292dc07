"""What several variants take from a network or add to it."""

from __future__ import annotations

from collections.abc import Hashable, Iterable, Sequence
from typing import Any

import networkx as nx
import numpy as np
from sklearn.base import clone

from graphs import Network, Signature, Table
from graphs.cpds.base import frozen
from graphs.resting import at_rest
from zsl.task import Task, Training


def fresh(network: Network, name: str) -> str:
    """The name for a new node, with primes if an attribute has it already."""
    return fresh(network, f"{name}′") if name in network else name


def sibling(task: Task, training: Training, layout: Any, classifier: Any = None) -> Network:
    """The stock network of ``DAP`` or ``IAP`` on the same rows, by default with the same kind of classifier."""
    given = training.estimator.classifier if classifier is None else classifier
    model = layout(task.table, given if given is None else clone(given), floor=training.estimator.floor)
    return model.set_params(candidates=task.seen[:1]).fit(training.X, training.y).stock_


def class_prior(network: Network, node: str = "z") -> np.ndarray:
    """(states,) of p(z), or of a level above z, before any attribute is looked at."""
    table = getattr(network[node], "prior", network[node])
    above = {each for parent in table.parents for each in (parent, *nx.ancestors(network.graph, parent))}
    return Network([table, *(cpd for cpd in network.cpds if cpd.node in above)]).query(node).probs[0]


def partitioned(network: Network, child: str, node: str, members: Sequence[Hashable]) -> Network:
    """Add ``node`` above ``child``, each of whose states belongs to the state of it that ``members`` names.

    The child's prior stays as it was.
    """
    states = tuple(dict.fromkeys(members))
    belongs = np.array([[member == state for member in members] for state in states])  # (states, child's states)
    shares = belongs @ class_prior(network, child)
    old = getattr(network[child], "prior", network[child])
    probs = old.probs[..., None, :] * belongs / np.where(shares > 0, shares, 1)[:, None]
    # Beside another parent, the rows do not sum to one: each parent rules out what does not belong to it.
    is_complete = bool(np.allclose(probs.sum(-1), 1))
    table = old.changed(probs=frozen(probs), parents=(*old.parents, node), complete=is_complete)
    cpd = network[child].with_prior(table) if isinstance(network[child], Signature) else table
    return network.edit(add=[Table(node, shares, states=states)], replace=[cpd])


def silenced(network: Network) -> Network:
    """The network with nothing left that reads x. Attributes keep their base rates, and can still be asked about."""
    readers = [cpd for cpd in network.cpds if network.value_parents(cpd)]
    resting = [cpd.at_rest(network) for cpd in readers if cpd.node in network.discrete]
    return network.edit(replace=resting, remove=[cpd.node for cpd in readers if cpd.node not in network.discrete])


def base_rates(network: Network, names: Iterable[str]) -> dict[str, np.ndarray]:
    """(states,) for each attribute: what the network believes of it before it reads x."""
    resting = Network(at_rest(network, names := list(names)).values())
    return {name: found.probs[0] for name, found in resting.marginals(names).items()}
