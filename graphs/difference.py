"""What an edit changed."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np

from graphs.cpds import CPD
from graphs.errors import listing

if TYPE_CHECKING:
    from graphs.network import Network


@dataclass(frozen=True, repr=False)
class Difference:
    """From one network to another; false if there is none. ``changed`` says which parts of a node's CPD differ."""

    added: tuple[str, ...]
    removed: tuple[str, ...]
    added_edges: tuple[tuple[str, str], ...]
    removed_edges: tuple[tuple[str, str], ...]
    changed: Mapping[str, str]

    def __bool__(self) -> bool:
        return any(vars(self).values())

    def __repr__(self) -> str:
        lists = {"+ nodes": self.added, "- nodes": self.removed}
        for sign, edges in (("+", self.added_edges), ("-", self.removed_edges)):
            lists[f"{sign} arrows"] = tuple(f"{parent} → {child}" for parent, child in edges)
        for what in dict.fromkeys(self.changed.values()):
            lists[f"~ {what}"] = tuple(node for node, its in self.changed.items() if its == what)
        return "\n".join(f"{label}: {listing(names)}" for label, names in lists.items() if names) or "no difference"


def diff(before: Network, after: Network) -> Difference:
    """The nodes, arrows and CPDs in which another network differs from this one."""
    changes = {node: _change(before[node], after[node]) for node in before if node in after}
    return Difference(
        tuple(node for node in after if node not in before),
        tuple(node for node in before if node not in after),
        tuple(edge for edge in after.graph.edges if edge not in before.graph.edges),
        tuple(edge for edge in before.graph.edges if edge not in after.graph.edges),
        {node: change for node, change in changes.items() if change},
    )


def _change(old: CPD, new: CPD) -> str:
    if type(old) is not type(new):
        return f"{type(old).__name__} → {type(new).__name__}"
    return ", ".join(name for name, value in vars(old).items() if not _same(value, vars(new).get(name)))


def _same(old: Any, new: Any) -> bool:
    """Arrays and CPDs by value. A fitted model equals only itself."""
    if old is new or type(old) is not type(new):
        return old is new
    if isinstance(old, CPD):
        return not _change(old, new)
    if isinstance(old, np.ndarray):
        return old.shape == new.shape and np.allclose(old, new, rtol=1e-12, atol=0, equal_nan=True)
    if isinstance(old, Mapping):
        return old.keys() == new.keys() and all(_same(value, new[key]) for key, value in old.items())
    return bool(old == new)
