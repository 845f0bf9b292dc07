"""Binding: running the models once on an input, and holding the per-row factors that result."""

from __future__ import annotations

from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

import networkx as nx
import numpy as np

from graphs.cpds import CPD, Computed, Precomputed
from graphs.cpds.predictors import Outputs
from graphs.errors import listing
from graphs.factor import Factor
from graphs.potential import log_sum

if TYPE_CHECKING:
    from graphs.network import Network


@dataclass(eq=False)
class Binding:
    """Filled in while a network is made, and never changed afterwards.

    Attributes
    ----------
    given, values
        What was bound; and that together with the computed nodes' vectors.
    outputs
        Each model's output for each value that it has read, found by their identities.
    """

    rows: int
    given: dict[str, Any]
    values: dict[str, Any] = field(default_factory=dict)
    factors: dict[str, tuple[Factor, ...]] = field(default_factory=dict)
    outputs: dict[tuple[Callable, int, int], tuple[Any, Any, Any]] = field(default_factory=dict)

    def output(self, read: Callable[[Any, Any], Any], model: Any, value: Any) -> Any:
        key = read, id(model), id(value)
        if key not in self.outputs:
            self.outputs[key] = model, value, read(model, value)
        return self.outputs[key][2]

    def __setstate__(self, state: dict[str, Any]) -> None:
        """A pickle or a copy changes the identities."""
        vars(self).update(state)
        self.outputs = {(key[0], id(known[0]), id(known[1])): known for key, known in self.outputs.items()}


def bind(network: Network, inputs: Mapping[str, Any]) -> Network:
    """The network with its inputs set, a row for each case. Every classifier runs now, and only now.

    Edits to the result keep the outputs. Binding a computed node replaces its vector.
    """
    if not isinstance(inputs, Mapping) or not inputs:
        raise ValueError('bind takes the inputs by name, as in bind({"x": X}).')
    given = {node: _accepted(network[node], value) for node, value in inputs.items()}
    counts = {node: count_rows(node, value) for node, value in given.items()}
    rows = max(counts.values())
    if min(counts.values()) < max(rows, 1):
        raise ValueError(f"The inputs must have the same number of rows, and at least one; got {counts}.")
    if network.rows == rows and network._binding is not None:
        earlier = {node: value for node, value in network._binding.given.items() if node not in given}
        given.update({n: v for n, v in earlier.items() if nx.ancestors(network.graph, n).isdisjoint(inputs)})
    bound = network._rebound(Binding(rows, given))
    fill(bound, network if network.rows == rows else None, fresh=inputs)
    return bound


def fill(network: Network, before: Network | None, fresh: Collection[str] = ()) -> None:
    """Work out a new network's per-row factors, taking over from the one before it whatever still holds.

    The ``fresh`` inputs are read again even if they are the same objects, whose contents may have changed.
    """
    binding, old = network._binding, before and before._binding
    assert binding is not None
    binding.values.update(binding.given)
    values = {node: value for node, value in old.values.items() if node not in fresh} if old else {}
    alive = {id(value) for value in values.values()} - {id(binding.given[node]) for node in fresh}
    binding.outputs.update({key: known for key, known in old.outputs.items() if key[2] in alive} if old else {})

    def unchanged(cpd: CPD) -> bool:
        if not (before and old and cpd.node in before and before[cpd.node] is cpd):
            return False
        same_states = all(before[parent].states == network[parent].states for parent in cpd.parents)
        return same_states and all(values.get(parent) is binding.values.get(parent) for parent in cpd.parents)

    for cpd, reads in network._structure.remember("readers", lambda: _readers(network)):
        if cpd.node in binding.given or not all(parent in binding.values for parent in reads):
            continue
        if isinstance(cpd, Computed):
            kept = old and cpd.node not in old.given and unchanged(cpd)
            binding.values[cpd.node] = old.values[cpd.node] if old and kept else cpd.value(network)
        else:
            binding.factors[cpd.node] = old.factors[cpd.node] if old and unchanged(cpd) else evaluate(cpd, network)


def _readers(network: Network) -> list[tuple[CPD, tuple[str, ...]]]:
    cpds = (network[node] for node in network._structure.order)
    return [(cpd, reads) for cpd in cpds if (reads := network.value_parents(cpd)) and not cpd.missing]


def evaluate(cpd: CPD, network: Network) -> tuple[Factor, ...]:
    """A CPD's factors, checked against what it declares."""
    factors = tuple(cpd.factors(network))
    family = {cpd.node, *cpd.parents}
    for factor in factors:
        if not family.issuperset(factor.nodes):
            raise ValueError(f"{cpd!r} gave a factor over {listing(factor.nodes)}, beyond its node and parents.")
        shape = network.shape(factor.nodes) + (network.rows,) * factor.per_row
        if factor.potential.array.shape != shape:
            raise ValueError(
                f"{cpd!r} gave a factor of shape {factor.log_values.shape} over {listing(factor.nodes)}, which "
                f"have {network.shape(factor.nodes)} states; {network.rows or 'no'} rows are bound."
            )
    if cpd.states and not any(cpd.node in factor.nodes for factor in factors):
        factors += (Factor([cpd.node], np.zeros(len(cpd.states))),)
    if cpd.normalised and not (len(factors) == 1 and factors[0].head):
        return (_as_conditional(cpd, factors),)
    return factors


def _as_conditional(cpd: CPD, factors: tuple[Factor, ...]) -> Factor:
    """Pruning relies on the claim that a CPD sums to one, so a claim that is not ours is tested."""
    nodes = tuple(dict.fromkeys([cpd.node, *(node for factor in factors for node in factor.nodes)]))
    logs = np.sum(np.broadcast_arrays(*(factor.logs_over(nodes) for factor in factors)), 0) if cpd.states else None
    if logs is None or not np.abs(log_sum(logs, 0)).max() < 1e-6:
        raise ValueError(f"The factors of {cpd!r} do not sum to 1 over its states. Set normalised = False on it.")
    per_row = any(factor.per_row for factor in factors)
    return Factor(nodes, np.moveaxis(logs, -1, 0) if per_row else logs[..., 0], head=cpd.node)


def _accepted(cpd: CPD, value: Any) -> Any:
    if not cpd.holds_value:
        raise ValueError(f"{cpd.node!r} is not an input. To observe it, pass evidence= or likelihood= to a query.")
    if not isinstance(cpd, Computed):
        return value
    return cpd.vector(Outputs.of(Precomputed(cpd.states), value).pairs[:, 1])


def count_rows(node: str, value: Any) -> int:
    try:
        return value.shape[0] if hasattr(value, "shape") else len(value)
    except (TypeError, IndexError):
        raise ValueError(f"The value of {node!r} must have a row for each case; got {value!r}.") from None
