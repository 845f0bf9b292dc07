"""Coarser classes above z, which a query can ask for in its place."""

from __future__ import annotations

from collections.abc import Hashable, Mapping
from itertools import pairwise
from typing import Any

import numpy as np
import pandas as pd
from scipy.cluster.hierarchy import fcluster, linkage

from graphs import Network
from graphs.errors import listing
from zsl.table.names import positions
from zsl.task import Task

from .parts import fresh, partitioned


def hierarchy(network: Network, task: Task, levels: Any = None) -> Network:
    """Add a node for each level above z. The posterior of z stays as it was.

    ``levels`` is ``{"family": {class: its family}, "order": {class: its order}}``, finest first, or a DataFrame of
    such columns. A number, by default the root of the number of candidates, clusters their descriptions into that
    many states of a node "family".
    """
    classes = network.states("z")
    if levels is None or isinstance(levels, int):
        members = {"family": _clusters(task, classes, round(len(classes) ** 0.5) if levels is None else levels)}
    else:
        members = {level: _members(level, given, classes) for level, given in dict(levels).items()}
    child = "z"
    for (finer, below), (level, above) in pairwise([("z", list(classes)), *members.items()]):
        parent = dict(zip(below, above, strict=True))
        if split := {each for each, own in zip(below, above, strict=True) if parent[each] != own}:
            raise ValueError(f"The {finer} {listing(split)} lies in more than one {level}. Put finer levels first.")
        node = fresh(network, str(level))
        network, child = partitioned(network, child, node, [parent[state] for state in network.states(child)]), node
    return network


def _members(level: str, given: Any, classes: tuple[Any, ...]) -> list[Hashable]:
    if not isinstance(given, Mapping | pd.Series):
        raise ValueError(f"Each level maps the classes to its states, as in {{'family': {{{level!r}: {given!r}}}}}.")
    known = {name: state for name, state in given.items() if not pd.isna(state)}
    found, states = positions(classes, list(known)), list(known.values())
    if (found < 0).any():
        raise ValueError(f"The hierarchy gives no {level} for {listing(np.array(classes)[found < 0].tolist())}.")
    return [states[at] for at in found]


def _clusters(task: Task, classes: tuple[Any, ...], count: int) -> list[Hashable]:
    """Ward's clusters of the descriptions, each named after its members."""
    if count < 1:
        raise ValueError(f"A hierarchy needs at least one family; got {count}.")
    labels = fcluster(linkage(task.descriptions(classes), "ward"), count, "maxclust") if len(classes) > 1 else [1]
    names = {}
    for label in set(labels):
        own = [str(name) for name, each in zip(classes, labels, strict=True) if each == label]
        names[label] = ", ".join(own[:3]) + f" and {len(own) - 3} more" * (len(own) > 3)
    return [names[label] for label in labels]
