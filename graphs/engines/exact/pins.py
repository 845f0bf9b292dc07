"""Cutting the graph at nodes whose state is already decided, by a hub or by the row.

A pin is a 0/1 term that allows one state of its node. Multiplying by it twice changes nothing, so each term
that holds the node can have a private copy of both. A tree of attributes under 0/1 links falls apart into
siblings this way, and so does a loop through an observed node.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Collection, Hashable, Mapping, Sequence

import numpy as np

from graphs.engines.exact.operations import ROWS, Axis
from graphs.engines.exact.siblings import busy_axes
from graphs.engines.exact.terms import Tape, Term
from graphs.potential import Potential


def cut_at_links(tape: Tape, terms: Sequence[Term]) -> list[Term]:
    """Give its own copies to each term that joins nodes which one hub decides."""
    terms = list(terms)
    for hub in sorted(busy_axes(terms) - {ROWS}, key=str):
        links = {
            term.axes[term.axes[0] == hub]: term
            for term in terms
            if term.fixed and len(term.axes) == 2 and hub in term.axes
        }
        joined = [nodes for term in terms if len(nodes := [a for a in term.axes if a in links]) > 1]
        pins = {}
        for node in {node for nodes in joined for node in nodes}:
            allowed = links[node].folded().logs() > -np.inf
            if (allowed.sum(links[node].axes.index(node)) == 1).all():
                pins[node] = tape.constant(links[node].axes, Potential(allowed.astype(float), 0.0))
        terms = _copy(tape, terms, pins, [term for term in terms if sum(a in pins for a in term.axes) > 1])
    return terms


def cut_at_evidence(tape: Tape, terms: Sequence[Term], observed: Collection[int]) -> list[Term]:
    """Give its own copies to each term that joins an observed node to another node."""
    pins = {term.axes[0]: term for term in terms if term.feed in observed}
    joints = [t for t in terms if len(t.axes) - t.per_row > 1 and not pins.keys().isdisjoint(t.axes)]
    return _copy(tape, terms, pins, joints)


def _copy(tape: Tape, terms: Sequence[Term], pins: Mapping[Hashable, Term], cut: Sequence[Term]) -> list[Term]:
    sharing: dict[frozenset[Hashable], list[Term]] = defaultdict(list)
    for term in cut:
        sharing[frozenset(term.axes) - {ROWS}].append(term)
    moved = set(cut)
    result = [term for term in terms if term not in moved]
    for group in sharing.values():
        copies: dict[Hashable, Hashable] = {node: Axis() for node in group[0].axes if node in pins}
        tape.sizes.update({copy: tape.sizes[node] for node, copy in copies.items()})
        result += (tape.relabel(term, copies) for term in (*group, *(pins[node] for node in copies)))
    return result
