"""``Network.fit``: choosing what to learn, and how."""

from __future__ import annotations

import warnings
from collections import defaultdict
from collections.abc import Iterable, Iterator
from itertools import islice
from typing import TYPE_CHECKING, Any

from numpy.typing import ArrayLike

from graphs.cpds import CPD, Classifier, Computed
from graphs.cpds.base import as_names
from graphs.errors import NotConverged
from graphs.evidence import Findings
from graphs.learning.cases import Cases
from graphs.learning.classifiers import Progress, train
from graphs.learning.tables import Step, defining_beliefs, em, learnable, pseudo_counts, updated

if TYPE_CHECKING:
    from graphs.network import Network


def fit(
    network: Network,
    data: Any = None,
    *,
    nodes: str | Iterable[str] | None = None,
    frozen: str | Iterable[str] | None = None,
    likelihood: Findings = None,
    weights: ArrayLike | None = None,
    smoothing: float = 1.0,
    inertia: float = 0.0,
    iterations: int = 500,
    tolerance: float = 1e-7,
    seed: int = 0,
    progress: Progress = iter,
) -> Network:
    """Learn the CPDs that wait for parameters. Every other one is shared with the result, untouched.

    Parameters
    ----------
    data
        A dict or DataFrame: a column of states for each observed node, None where unknown, and the inputs by
        name. Without inputs, the rows are those that the network is bound to.
    nodes, frozen
        To learn CPDs afresh: these nodes; or every table but the frozen ones and those that define p(a).
    likelihood
        Soft evidence on the rows, for EM.
    weights
        (rows,) of weights for the counts and base rates.
    smoothing, inertia
        Pseudo-counts: so many in each cell of a table, and so many in each row spread as the table is now.
    iterations, tolerance, seed
        EM stops when the objective gains less than ``tolerance`` a row. It starts missing tables at random.
    progress
        Wraps the loop over classifiers that are trained one by one, as ``tqdm`` would.
    """
    chosen = _chosen(network, nodes, frozen)
    if not chosen:
        return network
    classifiers = [node for node in chosen if isinstance(network[node], Classifier | Computed)]
    tables = learnable(network, (node for node in chosen if node not in classifiers))
    hidden = list(tables)
    if data is not None or classifiers:
        cases = Cases.read(network, data, weights)
        network = _fit_classifiers(network, classifiers, cases, smoothing, progress)
        hidden = [node for node in tables if not all(cases.complete(scope).all() for scope in tables[node])]
        counted = []
        for node, pseudo in pseudo_counts(network, tables, smoothing, inertia).items():
            if node not in hidden:
                own = {s: updated(probs, cases.counts(s, network) + pseudo[s]) for s, probs in tables[node].items()}
                counted.append(network[node].with_tables(own))
        network = network.replace(*counted)
    if not hidden:
        return network
    options: dict[str, Any] = {"weights": weights, "smoothing": smoothing, "inertia": inertia, "seed": seed}
    learned = _settled(em(network, data, nodes=hidden, likelihood=likelihood, **options), iterations, tolerance)
    return network.replace(*(learned[node] for node in hidden))


def _chosen(network: Network, nodes: str | Iterable[str] | None, frozen: str | Iterable[str] | None) -> list[str]:
    """The nodes to learn, parents first."""
    if nodes is not None:
        wanted = {network[node].node for node in as_names(nodes)}
    elif frozen is not None:
        wanted = {cpd.node for cpd in network.cpds if cpd.tables(network)} - defining_beliefs(network)
    else:
        wanted = set()
    wanted = wanted.union(network.unfitted) - {network[node].node for node in as_names(frozen or ())}
    return [node for node in network._structure.order if node in wanted]


def _fit_classifiers(network: Network, nodes: list[str], cases: Cases, smoothing: float, progress: Progress) -> Network:
    groups: dict[tuple[int, str], list[Classifier]] = defaultdict(list)
    for node in nodes:
        cpd = getattr(network[node], "classifier", network[node])
        groups[id(cpd.learner), *network.value_parents(cpd)].append(cpd)  # type: ignore[index]
    for (_, source), cpds in groups.items():
        x = cases.inputs[source] if source in cases.inputs else cases.bound(network).value(source)
        fitted: list[CPD] = [
            Computed(cpd) if isinstance(network[cpd.node], Computed) else cpd
            for cpd in train(network, cpds, x, cases, smoothing, progress)
        ]
        network = network.replace(*fitted)
    return network


def _settled(steps: Iterator[Step], iterations: int, tolerance: float) -> Network:
    last = next(steps)
    for step in islice(steps, iterations):
        gain, last = step.objective - last.objective, step
        if gain < tolerance * step.rows:
            break
    else:
        if tolerance:
            warnings.warn(f"EM had not settled after {iterations} iterations.", NotConverged, stacklevel=3)
    return last.network
