"""A zero-shot task: the table, the classes that have examples, and the classes that compete."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from dataclasses import dataclass, field, replace
from typing import Any, TypeVar

import numpy as np

from graphs.errors import listing
from zsl.table import AttributeTable
from zsl.table.names import Name

T = TypeVar("T")

LAYERS = ("x", "y", "z")


@dataclass(frozen=True)
class Training:
    """The training rows, for a variant that learns something of its own from them.

    Attributes
    ----------
    y
        (rows,) of each row's class, as the table names it.
    data, weights
        What ``Network.fit`` takes: x, y and every attribute; and weights under which each class counts alike.
    estimator
        The estimator that is being fitted. A clone with ``variant=None`` can be tried on held-out classes.
    earlier, peers
        For ``zsl.rehearsal``: the edits made so far; and inside a rehearsal, those that hold out other classes.
    """

    X: Any
    y: np.ndarray
    data: dict[str, Any]
    weights: np.ndarray
    estimator: Any
    earlier: tuple[Callable[..., Any], ...] = ()
    peers: list[Any] | None = None


@dataclass(frozen=True)
class Task:
    """What a network is declared from. A variant that takes a second argument receives it."""

    table: AttributeTable
    seen: tuple[Name, ...]
    candidates: tuple[Name, ...]
    learned: dict[str, Any] = field(default_factory=dict)
    training: Training | None = None

    @classmethod
    def of(cls, table: AttributeTable, seen: Iterable[Any], candidates: str | Iterable[Any] = "unseen") -> Task:
        """Join the names to the table. ``candidates`` is "unseen", "all", or some classes."""
        table = AttributeTable(table)
        if clash := [name for name in table.attributes if name in LAYERS]:
            raise ValueError(
                f"The attribute {listing(clash)} has the name of another node: x is the input, y the seen class "
                "and z the class. Rename that column of the table."
            )
        if isinstance(seen, str) or not (seen := list(seen)):
            raise ValueError(f"seen must list the classes that have training rows; got {seen!r}.")
        seen = table.select(seen).classes
        if not isinstance(candidates, str):
            chosen = table.select(list(candidates)).classes
        elif candidates in ("unseen", "all"):
            chosen = tuple(name for name in table.classes if candidates == "all" or name not in seen)
        else:
            raise ValueError(f"candidates must be 'unseen', 'all' or a list of classes; got {candidates!r}.")
        if not chosen:
            raise ValueError(
                "There is no unseen class: every class of the table has training rows. Add a description of the "
                "classes to be recognised, hold some out, or pass candidates='all'."
            )
        return cls(table, seen, chosen)

    def sorted(self) -> Task:
        """scikit-learn's metrics take the columns of ``predict_proba`` to be in sorted order."""
        return replace(self, seen=tuple(sorted(self.seen)), candidates=tuple(sorted(self.candidates)))

    def learn(self, name: str, compute: Callable[[Training], T]) -> T:
        """``compute(training)`` during ``fit``, and the remembered result when the candidates change later."""
        if name not in self.learned:
            if self.training is None:
                raise ValueError(f"This variant needs training rows to learn {name}. Fit the model again.")
            self.learned[name] = compute(self.training)
        return self.learned[name]

    def links(self, classes: Iterable[Name]) -> dict[str, np.ndarray]:
        """For each attribute, (classes,) of 0, 1, or NaN where it is unknown."""
        values = self.table.values[self.table.index(list(classes))]
        return dict(zip(self.table.attributes, values.T, strict=True))

    def base_rates(self) -> dict[str, float]:
        """The paper's p(aₘ): each attribute's mean over the seen classes for which it is known."""
        known = {name: link[~np.isnan(link)] for name, link in self.links(self.seen).items()}
        return {name: float(link.mean()) if link.size else 0.5 for name, link in known.items()}

    def seen_links(self) -> dict[str, np.ndarray]:
        """p(aₘ | yₖ), in which an unknown entry is the attribute's base rate."""
        rates = self.base_rates()
        return {name: np.where(np.isnan(link), rates[name], link) for name, link in self.links(self.seen).items()}

    def informative(self) -> list[str]:
        """The attributes that some seen class has and another lacks. Only they can be learned."""
        return [name for name, link in self.links(self.seen).items() if (link == 0).any() and (link == 1).any()]

    def degrees(self, classes: Iterable[Name]) -> np.ndarray:
        """(classes, attributes) of strengths, stretched so that ½ divides no from yes; NaN where they are unknown."""
        strengths, scale = self.table.strengths[self.table.index(list(classes))], self.table.scale
        middle = 0.5 if scale is None else float(scale.strengths(np.array(scale.threshold)))
        return np.interp(strengths, [0, middle, 1], [0, 0.5, 1])

    def descriptions(self, classes: Iterable[Name]) -> np.ndarray:
        """The degrees less their mean over the seen classes; 0 where they are unknown or cannot be learned."""
        seen = np.ma.masked_invalid(self.degrees(self.seen))
        return np.nan_to_num(self.degrees(classes) - seen.mean(0).filled(np.nan)) * (seen.ptp(0).filled(0) > 0)
