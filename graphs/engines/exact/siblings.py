"""Stacking: many small, same-shaped parts that hang from the same few hubs are computed as one.

Nothing here knows of attributes or classes. A hub is any node with many neighbours, and siblings are the
connected parts that are left without the hubs: a lone attribute, an attribute with its noise node and sensor.
"""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Collection, Hashable, Sequence

import numpy as np

from graphs.engines.exact.operations import ROWS, Axes, Axis, Selection, Siblings, multiply_stack, stack
from graphs.engines.exact.ordering import product
from graphs.engines.exact.terms import Tape, Term
from graphs.factor import connected_parts
from graphs.potential import Potential

HUB_DEGREE = 12  # factors that a node must be in to count as a hub
FEWEST_SIBLINGS = 4
LARGEST_SIBLING = 2**16  # joint states of one sibling and its hubs
MOST_COLUMNS = 4  # distinct columns in a link, past which a plain product is as quick


def stack_siblings(tape: Tape, terms: Sequence[Term], keep: Collection[Hashable]) -> list[Term]:
    """Replace each family of siblings by one term over its hubs."""
    hubs = {ROWS, *keep, *busy_axes(terms)}
    families: dict[Hashable, list[tuple[list[Term], Axes]]] = defaultdict(list)
    for part in connected_parts(terms, [term.axes for term in terms], hubs):
        inner = tuple(dict.fromkeys(axis for term in part for axis in term.axes if axis not in hubs))
        roles = {axis: (i, tape.sizes[axis]) for i, axis in enumerate(inner)}
        shape = tuple((term.fixed, *(roles.get(axis, axis) for axis in term.axes)) for term in part)
        families[shape].append((part, inner))

    result: list[Term] = []
    for family in families.values():
        parts, inners = zip(*family, strict=True)
        axes = {axis for term in parts[0] for axis in term.axes}
        if len(parts) < FEWEST_SIBLINGS or tape.size(axes) > LARGEST_SIBLING:
            result += (term for part in parts for term in part)
            continue
        each = Siblings()
        tape.sizes[each] = len(parts)
        tape.siblings.update(zip(inners[0], zip(*inners, strict=True), strict=True))
        stacked = [
            tape.apply(stack, (each, *same[0].axes), len(same) * same[0].size, *same)
            for same in zip(*parts, strict=True)
        ]
        result += _sum_out(tape, stacked, each, hubs - {ROWS})
    return result


def busy_axes(terms: Sequence[Term]) -> set[Hashable]:
    degree = Counter(axis for term in terms for axis in term.axes)
    return {axis for axis, count in degree.items() if count >= HUB_DEGREE}


def _sum_out(tape: Tape, stacked: list[Term], each: Siblings, hubs: set[Hashable]) -> list[Term]:
    """∏ over siblings of Σ over each one's nodes, as terms over the hubs."""
    links = [term for term in stacked if not hubs.isdisjoint(term.axes)]
    touched = tuple(dict.fromkeys(axis for term in links for axis in term.axes if axis in hubs))
    edge = tuple(dict.fromkeys(a for term in links for a in term.axes if a not in hubs and a is not ROWS))
    if len(edge) < 2 or not all(term.fixed for term in links):  # `edge` is the stack and the nodes next to a hub
        return [_multiply(tape, product(tape, stacked, {each, *touched}), each)]

    own = [term for term in stacked if term not in links]
    if not all(any(axis in term.axes for term in own) for axis in edge):
        own.append(tape.ones(edge))
    message = product(tape, own, edge)
    link = tape.arrange(product(tape, links, {*edge, *touched}), edge + touched)
    logs = link.folded().logs().reshape(tape.sizes[each], -1, tape.size(touched))  # (siblings, edge, hubs)

    if ((logs > -np.inf).sum(1) == 1).all():  # 0/1 links, perhaps weighted: each hub state picks one entry
        tape.join(message, link, {each, *touched})  # never run; it records the elimination for tracing back
        weights = Potential(logs.max(1).sum(0).reshape([tape.sizes[hub] for hub in touched]))
        return [_select(tape, message, edge, logs > -np.inf, touched), tape.constant(touched, weights)]

    plain = tape.join(message, link, {each, *touched})
    distinct = _distinct_columns(logs)
    if distinct is None:
        return [_multiply(tape, plain, each)]
    columns, chosen = distinct
    column = Axis()
    tape.sizes[column] = columns.shape[2]
    shape = [tape.sizes[axis] for axis in (*edge, column)]
    few = tape.constant((*edge, column), Potential(columns.reshape(shape)).tightened())
    short = tape.join(message, few, {each, column})
    tape.eliminations.pop()  # tracing back goes through the whole link, recorded above
    return [_select(tape, short, (each, column), chosen, touched)]


def _distinct_columns(logs: np.ndarray) -> tuple[np.ndarray, np.ndarray] | None:
    """Each link's few distinct columns (siblings, edge, few), and who has which (siblings, few, hub states).

    Softened and partly unknown links, and tables that single out one state of a hub, have only two or three.
    """
    waiting = np.ones((len(logs), logs.shape[2]), dtype=bool)
    columns, chosen = [], []
    for _ in range(min(MOST_COLUMNS, logs.shape[2] - 1)):
        columns.append(logs[np.arange(len(logs)), :, waiting.argmax(1)])
        chosen.append(waiting & (logs == columns[-1][..., None]).all(1))
        waiting &= ~chosen[-1]
        if not waiting.any():
            return np.stack(columns, 2), np.stack(chosen, 1)
    return None


def _multiply(tape: Tape, messages: Term, each: Siblings) -> Term:
    axes = tuple(axis for axis in messages.axes if axis is not each)
    result = tape.apply(multiply_stack, axes, tape.size(axes), tape.arrange(messages, (each, *axes)))
    tape.spreads[result] = None
    return result


def _select(tape: Tape, messages: Term, axes: Axes, chosen: np.ndarray, hubs: Axes) -> Term:
    rows = (ROWS,) * messages.per_row
    matrix = chosen.reshape(-1, chosen.shape[2]).astype(float)
    step = Selection(matrix.T, tuple(tape.sizes[hub] for hub in hubs) + (-1,) * len(rows))
    result = tape.apply(step, hubs + rows, tape.size(hubs), tape.arrange(messages, axes + rows))
    spread = matrix.reshape([tape.sizes[axis] for axis in axes + hubs])
    tape.spreads[result] = tape.constant(axes + hubs, Potential(spread, 0.0))
    return result
