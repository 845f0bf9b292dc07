"""Every marginal from one backward pass over the expression for Z.

A term's *context* is the product of everything else in Z, summed down to the term's axes and divided by Z. The
term times its context is the posterior over those axes.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Hashable, Sequence

from graphs.engines.exact.operations import ROWS, Axes, Contraction, Siblings, divide
from graphs.engines.exact.terms import Tape, Term, Transposition


def beliefs(tape: Tape, total: Term, scopes: Sequence[Axes]) -> list[Term]:
    """The posterior over each scope, which some term must hold. A stack of siblings answers with its axis first."""
    contexts, known = _contexts(tape, total)
    holders: dict[Hashable, list[Term]] = defaultdict(list)
    for term in contexts:
        stacked = any(isinstance(axis, Siblings) for axis in term.axes)
        for axis in term.axes:
            if stacked == (axis in tape.siblings):
                holders[axis].append(term)
    result = []
    for scope in scopes:
        able = [term for term in holders[scope[0]] if all(node in term.axes for node in scope)]
        term = min(able, key=lambda term: (term.size, term not in known))
        axes = (*(axis for axis in term.axes if isinstance(axis, Siblings)), *scope)
        belief = tape.reduce(known[term], axes) if term in known else tape.join(term, contexts[term], axes)
        result.append(tape.arrange(belief, axes + (ROWS,) * belief.per_row))
    return result


def _contexts(tape: Tape, total: Term) -> tuple[dict[Term, Term], dict[Term, Term]]:
    """The context of each term under ``total``, and the beliefs that turn up on the way."""
    forward = tape.terms[::-1]
    contexts = {total: _quotient(tape, tape.ones(()), total)}
    known: dict[Term, Term] = {}
    for term in forward:
        if term not in contexts:
            continue
        context = contexts[term]
        if isinstance(term.step, Contraction):
            left, right = term.operands
            contexts[left] = tape.join(right, context, left.axes)
            contexts[right] = tape.join(left, context, right.axes)
        elif isinstance(term.step, Transposition):
            contexts[term.operands[0]] = context
            if term in known:
                known[term.operands[0]] = known[term]
        elif term in tape.spreads:  # a product over siblings: each one's context is the belief without it
            (messages,), spread = term.operands, tape.spreads[term]
            belief = tape.join(term, context, term.axes)
            if spread is not None:
                belief = known[messages] = tape.join(spread, belief, messages.axes)
            contexts[messages] = _quotient(tape, belief, messages)
    return contexts, known


def _quotient(tape: Tape, top: Term, bottom: Term) -> Term:
    """``top``'s nodes are the last of ``bottom``'s, in any order."""
    if top.per_row != bottom.per_row:
        one_row = tape.ones((ROWS,), shape=(1,))
        top, bottom = (t if t.per_row else tape.join(t, one_row, t.axes) for t in (top, bottom))
    top = tape.arrange(top, tuple(axis for axis in bottom.axes if axis in top.axes))
    return tape.apply(divide, bottom.axes, bottom.size, top, bottom)
