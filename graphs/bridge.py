"""Networks to and from pgmpy, which is imported only when it is needed."""

from __future__ import annotations

from collections.abc import Iterable
from typing import TYPE_CHECKING, Any

import numpy as np

from graphs.cpds.base import as_names
from graphs.engines.pgmpy import export, possible_in_pgmpy
from graphs.errors import listing
from graphs.evidence import Findings
from graphs.impossibility import impossible_rows

if TYPE_CHECKING:
    from graphs.network import Network


def from_pgmpy(cls: type[Network], model: Any) -> Network:
    """A network from pgmpy's ``DiscreteBayesianNetwork``. Tables that miss 1 by rounding are renormalised."""
    if not hasattr(model, "cpds"):
        raise ValueError(f"Expected a pgmpy DiscreteBayesianNetwork with its CPDs; got {type(model).__name__}.")
    cpds = {cpd.variable: cpd for cpd in model.cpds}
    if bare := [node for node in model if node not in cpds]:
        raise ValueError(f"The pgmpy model has no CPD for {listing(bare)}. Add them, or fit the model, first.")
    network = cls(cpds[node] for node in model)
    if odd := [n for n in model if set(map(str, model.predecessors(n))) != set(network[str(n)].parents)]:
        raise ValueError(f"In the pgmpy model, the CPDs of {listing(odd)} do not match their arrows.")
    return network


def to_pgmpy(
    network: Network,
    row: int | None = None,
    nodes: str | Iterable[str] | None = None,
    evidence: Findings = None,
    likelihood: Findings = None,
) -> Any:
    """The network as pgmpy's ``DiscreteBayesianNetwork``; or, for one ``row``, the model, evidence and order.

    Only a network of ordinary tables can do without ``row``. In any other, each factor that is not a normalised
    table becomes an observed child. The order sums out all but ``nodes``, which by default are the discrete
    nodes that are not normalised, such as a signature's class.
    """
    problem = network.problem(network.discrete, evidence, likelihood)
    states = {node: network.states(node) for node in problem.sizes}
    if row is None:
        owned = zip(problem.factors, problem.owners, strict=True)
        if special := dict.fromkeys(owner for factor, owner in owned if factor.per_row or not factor.head):
            raise ValueError(
                f"{listing(special)} cannot be an ordinary table in pgmpy. Call to_pgmpy(row=0), which gives a "
                "model for that row with its evidence and an elimination order."
            )
        return export(problem, 0, (), states).model
    if not 0 <= row < problem.rows:
        raise ValueError(f"There is no row {row}: the rows are 0 to {problem.rows - 1}.")
    if not possible_in_pgmpy(problem, np.array([row]))[0]:
        impossible_rows(problem, np.arange(problem.rows) == row, "raise", certain=True)
    keep = [node for node in network.discrete if not network[node].normalised] if nodes is None else as_names(nodes)
    return export(problem, row, [network[node].node for node in keep], states)


def structure(network: Network) -> Any:
    """The arrows, as a pgmpy ``DAG``."""
    from pgmpy.base import DAG

    dag = DAG()
    dag.add_nodes_from(network)
    dag.add_edges_from(network.graph.edges)
    return dag
