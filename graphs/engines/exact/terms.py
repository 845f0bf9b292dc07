"""The expression that a query compiles to. Building it allocates nothing but a few small constants."""

from __future__ import annotations

import math
from collections.abc import Callable, Collection, Hashable, Mapping, Sequence
from dataclasses import dataclass, field, replace

import numpy as np

from graphs.engines.exact.operations import ROWS, Axes, Contraction
from graphs.potential import Potential


@dataclass(eq=False, slots=True)
class Term:
    """An array to be: a constant ``value``, the problem's factor at ``feed``, or ``step(*operands)``.

    ``size`` counts its entries in one row. It is ``fixed`` if it depends on constants alone.
    """

    axes: Axes
    size: int
    fixed: bool
    step: Callable[..., Potential] | None = None
    operands: tuple[Term, ...] = ()
    value: Potential | None = None
    feed: int | None = None

    @property
    def per_row(self) -> bool:
        return ROWS in self.axes

    def folded(self) -> Potential:
        """The value of a small fixed term, worked out now."""
        if self.value is None:
            assert self.step is not None
            self.value = self.step(*(operand.folded() for operand in self.operands))
        return self.value


@dataclass(frozen=True)
class Elimination:
    """Two terms, and the nodes that were summed out of their product."""

    left: Term
    right: Term
    nodes: Axes


@dataclass
class Tape:
    """Makes terms, and records them in an order in which they can be computed.

    Attributes
    ----------
    maximise
        Whether nodes are maximised out rather than summed out.
    siblings
        For a node that stands for a whole stack of siblings, all of them.
    spreads
        For a term that multiplies a stack's entries, the 0/1 term that says which; None where it takes them all.
    """

    sizes: dict[Hashable, int]
    maximise: bool = False
    terms: list[Term] = field(default_factory=list)
    eliminations: list[Elimination] = field(default_factory=list)
    siblings: dict[Hashable, Axes] = field(default_factory=dict)
    spreads: dict[Term, Term | None] = field(default_factory=dict)

    def constant(self, axes: Axes, value: Potential) -> Term:
        return self._record(Term(axes, value.array.size, True, value=value))

    def feed(self, axes: Axes, position: int) -> Term:
        return self._record(Term(axes, self.size(axes), False, feed=position))

    def ones(self, axes: Axes, shape: Sequence[int] | None = None) -> Term:
        shape = [self.sizes[axis] for axis in axes] if shape is None else shape
        return self.constant(axes, Potential(np.broadcast_to(1.0, shape), 0.0))

    def apply(self, step: Callable[..., Potential], axes: Axes, size: int, *operands: Term) -> Term:
        return self._record(Term(axes, size, all(each.fixed for each in operands), step, operands))

    def relabel(self, term: Term, names: Mapping[Hashable, Hashable]) -> Term:
        """The same array under other axes."""
        return self._record(replace(term, axes=tuple(names.get(axis, axis) for axis in term.axes)))

    def arrange(self, term: Term, axes: Axes) -> Term:
        """The term with its axes in another order."""
        if axes == term.axes:
            return term
        order = [term.axes.index(axis) for axis in axes]
        return self.apply(Transposition(order, copy=term.fixed), axes, term.size, term)

    def join(self, left: Term, right: Term, keep: Collection[Hashable]) -> Term:
        """The product of two terms, without the nodes that are not in ``keep``."""
        left = self._without(left, [axis for axis in left.axes if axis not in right.axes], keep)
        right = self._without(right, [axis for axis in right.axes if axis not in left.axes], keep)
        if (left.per_row, left.size) > (right.per_row, right.size):
            left, right = right, left
        step = Contraction(left.axes, right.axes, keep, self.sizes, self.maximise)
        if left.fixed and not right.fixed and left.size > 256:  # lay it out once, not for every chunk
            left = self.arrange(left, tuple(left.axes[i] for i in step.left_order))
            step.left_order = list(range(len(left.axes)))
        if step.summed:
            self.eliminations.append(Elimination(left, right, step.summed))
        return self.apply(step, step.axes, self.size(step.axes), left, right)

    def reduce(self, term: Term, keep: Collection[Hashable]) -> Term:
        """The term without the nodes that are not in ``keep``."""
        return self._without(term, term.axes, keep)

    def size(self, axes: Collection[Hashable]) -> int:
        return entries(axes, self.sizes)

    def _without(self, term: Term, axes: Sequence[Hashable], keep: Collection[Hashable]) -> Term:
        summed = tuple(axis for axis in axes if axis not in keep and axis is not ROWS)
        if not summed:
            return term
        return self.join(self.ones(summed), term, set(term.axes).difference(summed))

    def _record(self, term: Term) -> Term:
        self.terms.append(term)
        return term


@dataclass(frozen=True)
class Transposition:
    order: Sequence[int]
    copy: bool

    def __call__(self, potential: Potential) -> Potential:
        array = potential.array.transpose(self.order)
        return Potential(array.copy() if self.copy else array, potential.span)


def entries(axes: Collection[Hashable], sizes: Mapping[Hashable, int]) -> int:
    """The number of entries, in one row, of an array with these axes."""
    return math.prod([sizes[axis] for axis in axes if axis is not ROWS])
