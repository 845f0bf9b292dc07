"""Training a declared network on rows of the seen classes, and applying variants to it."""

from __future__ import annotations

import inspect
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import Any

import networkx as nx
import numpy as np

from graphs import CPD, Network
from graphs.errors import listing
from zsl.notes import note
from zsl.progress import track
from zsl.table import AttributeTable
from zsl.table.names import Name, factorize
from zsl.task import Task, Training


def training_rows(task: Task, X: Any, rows: np.ndarray, estimator: Any) -> Training:
    """Each row takes its class's attributes as its labels. ``rows`` is each one's position in the table."""
    y = np.array(task.table.classes)[rows]
    data = {"x": X, "y": y, **dict(zip(task.table.attributes, task.table.values[rows].T, strict=True))}
    weights = len(rows) / len(task.seen) / np.bincount(rows)[rows]  # p(a) is a mean over classes, not over rows
    return Training(X, y, data, weights, estimator)


def without_z(network: Network) -> Network:
    """What is left without the class and its sensors: the attributes, which no description then refines."""
    return network.remove("z", *nx.descendants(network.graph, "z"))


def fit_missing(network: Network, training: Training) -> Network:
    """Learn the CPDs that have no parameters. The training rows show no candidate, so z takes no part."""
    if not network.unfitted:
        return network
    trainable = without_z(network)
    if stranded := [node for node in network.unfitted if node not in trainable]:
        raise ValueError(
            f"{listing(stranded)} cannot be learned from the seen classes, since it concerns the candidates. "
            f"The variant must supply {network[stranded[0]].missing}."
        )
    data = {node: column for node, column in training.data.items() if node in trainable}
    progress = partial(track, description="Training classifiers")
    fitted = trainable.fit(data, weights=training.weights, progress=progress)
    return network.replace(*(fitted[node] for node in network.unfitted))


def apply_variant(network: Network, variant: Any, task: Task) -> Network:
    """Apply each edit in turn, and learn the CPDs that it leaves without parameters."""
    steps = variant_steps(variant)
    for step, edit in enumerate(steps):
        training = task.training and replace(task.training, earlier=tuple(steps[:step]))
        own = replace(task, learned=task.learned.setdefault(f"edit {step + 1}", {}), training=training)
        before, network = network, edit(network, own) if _takes_task(edit) else edit(network)
        if not isinstance(network, Network) or "z" not in network:
            raise ValueError(f"A variant must return a network with the class node 'z'; {edit!r} gave {network!r}.")
        if network.unfitted:
            network = network.replace(*own.learn("its new CPDs", partial(_learned, network)))
        if network is not before and _only_sensors_read(before) and _around_z(before) == _around_z(network):
            name = getattr(getattr(edit, "func", edit), "__name__", edit)
            note(
                f"{name} edits the attribute layer, but a sensor has replaced its detectors, so no prediction changes."
            )
    return network


def _only_sensors_read(network: Network) -> bool:
    return all("z" in network[node].parents for node in network.graph.succ.get("x", ()))


def _around_z(network: Network) -> list[int]:
    """The identities of all that reads x, and of the class's prior."""
    readers = (network[node] for node in network.graph.succ.get("x", ()))
    prior = getattr(network["z"], "prior", network["z"])
    return [*map(id, readers), id(prior), *(id(network[parent]) for parent in prior.parents)]


def variant_steps(variant: Any) -> list[Callable[..., Network]]:
    """The functions that a variant stands for: it is None, a function, a name, or a list of these."""
    if variant is None or callable(variant):
        return [] if variant is None else [variant]
    if isinstance(variant, str):
        from zsl.variants import named_variant

        return named_variant(variant)
    if not isinstance(variant, list | tuple):
        raise ValueError(f"A variant is a function from a network to a network, a name or a list; got {variant!r}.")
    return [step for each in variant for step in variant_steps(each)]


def _learned(network: Network, training: Training) -> tuple[CPD, ...]:
    fitted = fit_missing(network, training)
    return tuple(fitted[node] for node in network.unfitted)


def _takes_task(edit: Callable[..., Network]) -> bool:
    positional = (inspect.Parameter.POSITIONAL_ONLY, inspect.Parameter.POSITIONAL_OR_KEYWORD)
    parameters = inspect.signature(edit).parameters.values()
    return sum(each.kind in positional and each.default is each.empty for each in parameters) > 1


def named_like(table: AttributeTable, y: Any) -> AttributeTable:
    """The table with numbered classes as integers or as text, as in ``y``, so that predictions equal labels."""
    labels = factorize(y)[1]
    if isinstance(table.classes[0], int) and labels and all(isinstance(label, str) for label in labels):
        names: tuple[Name, ...] = tuple(map(str, table.classes))
    elif all(isinstance(label, int) for label in labels) and all(str(name).isdecimal() for name in table.classes):
        names = tuple(map(int, table.classes))
    else:
        return table
    return table.from_parts(names, table.attributes, table.values, table.strengths, table.numbers, table.scale)
