"""The order in which to multiply terms, two at a time.

opt_einsum's greedy search comes first. Where its answer is dear, variable elimination by least fill-in is tried
too: it is often many times cheaper on loopy networks.
"""

from __future__ import annotations

import heapq
import math
import random
from collections import Counter, defaultdict
from collections.abc import Collection, Hashable, Iterator, Mapping, Sequence
from itertools import combinations

from opt_einsum.paths import ssa_greedy_optimize

from graphs.engines.exact.operations import ROWS
from graphs.engines.exact.terms import Tape, Term
from graphs.errors import TooLarge, listing

Scope = frozenset[int]
Pairs = Sequence[tuple[int, ...]]  # operands by position; each product takes the next free position

TYPICAL_ROWS = 2000  # how much dearer a per-row step is than one on constants, which runs once
TRIAL_COST = 100_000  # what one more trial costs for each term, in the units of `_cost`
MOST_TRIALS = 24
QUICKLY_SEARCHED = 300  # terms, past which it pays to see first whether the query is hopeless
OTHERS = "Try engine='loopy', 'mean-field' or 'importance', which never build that array"


def product(tape: Tape, terms: Sequence[Term], keep: Collection[Hashable], fold: bool = True) -> Term:
    """The product of the terms, with every axis outside ``keep`` summed out as early as it can be.

    With ``fold``, the order moves work from the rows to the constants.
    """
    terms = list(terms) or [tape.ones(())]
    numbers = {axis: i for i, axis in enumerate(dict.fromkeys([ROWS, *(a for t in terms for a in t.axes)]))}
    sizes = {i: TYPICAL_ROWS if axis is ROWS else tape.sizes[axis] for axis, i in numbers.items()}
    always = frozenset() if fold else frozenset([0])
    scopes = [always.union(numbers[axis] for axis in term.axes) for term in terms]
    kept = frozenset([0, *(numbers[axis] for axis in keep if axis in numbers)])
    axes = list(numbers)
    if len(terms) > QUICKLY_SEARCHED and (knot := _knot(scopes, kept, sizes)):
        names = [axes[i] for i in sorted(knot) if isinstance(axes[i], str)]
        raise TooLarge(f"Exact inference would join {listing(names, 30)} in one array, far past any memory. {OTHERS}.")
    pairs = _search(scopes, kept, sizes) if len(terms) > 2 else [(0, 1)] * (len(terms) - 1)
    for (left, right), result in zip(pairs, _results(scopes, kept, pairs), strict=True):
        terms.append(tape.join(terms[left], terms[right], {axes[i] for i in result}))
    return tape.reduce(terms[-1], keep)


def elimination_order(scopes: Sequence[Sequence[str]], keep: Collection[str], sizes: Mapping[str, int]) -> list[str]:
    """An order in which to sum out the nodes outside ``keep``, for engines that take them one at a time."""
    nodes = list(sizes)
    numbers = {node: i for i, node in enumerate(nodes)}
    numbered = [frozenset(numbers[node] for node in scope) for scope in (keep, *scopes)]
    steps = _eliminations(numbered[1:], numbered[0], dict(enumerate(sizes.values())), random.Random(0), noise=0)
    return [nodes[i] for i, _ in steps]


def _knot(scopes: Sequence[Scope], keep: Scope, sizes: Mapping[int, int]) -> Scope | None:
    """Nodes with over 2⁶⁰ joint states that elimination comes to join, if it does."""
    steps = _eliminations(scopes, keep, {**sizes, 0: 1}, random.Random(0), noise=0)
    return next((near | {axis} for axis, near in steps if _size(near - {0}, sizes) > 2**60), None)


def _search(scopes: list[Scope], keep: Scope, sizes: dict[int, int]) -> Pairs:
    """The cheapest of a few orders, trying for as long as a better one could repay the search."""
    best = ssa_greedy_optimize(scopes, keep.intersection(sizes), sizes)
    least = _cost(scopes, keep, sizes, best)
    for trial in range(MOST_TRIALS):
        hopeless = least > 1e15 and trial > 0
        if hopeless or least < (trial + 1) * TRIAL_COST * len(scopes):
            break
        rows = (TYPICAL_ROWS, 1, 30)[trial % 3]
        steps = _eliminations(scopes, keep, {**sizes, 0: rows}, random.Random(trial), noise=trial // 3)
        pairs = _pairs(scopes, keep, sizes, (axis for axis, _ in steps))
        if (cost := _cost(scopes, keep, sizes, pairs)) < least:
            best, least = pairs, cost
    return best


def _results(scopes: Sequence[Scope], keep: Scope, pairs: Pairs) -> Iterator[Scope]:
    """The axes of each product in turn."""
    scopes = list(scopes)
    uses = Counter(axis for scope in (*scopes, keep) for axis in scope)
    for left, right in pairs:
        uses.subtract(scopes[left] & scopes[right])
        scopes.append(frozenset(axis for axis in scopes[left] | scopes[right] if uses[axis] > 1))
        yield scopes[-1]


def _size(scope: Collection[int], sizes: Mapping[int, int]) -> int:
    return math.prod([sizes[axis] for axis in scope])


def _cost(scopes: Sequence[Scope], keep: Scope, sizes: Mapping[int, int], pairs: Pairs) -> int:
    """Entries read and written, plus multiplications, which are much cheaper inside a matrix product."""
    scopes = [*scopes, *_results(scopes, keep, pairs)]
    total = 2 * sum(_size(scope, sizes) for scope in scopes)
    for left, right in pairs:
        both_per_row = 0 in scopes[left] and 0 in scopes[right]
        total += _size(scopes[left] | scopes[right], sizes) // (2 if both_per_row else 12)
    return total


def _eliminations(
    scopes: Sequence[Scope], keep: Scope, sizes: Mapping[int, int], rng: random.Random, noise: int
) -> Iterator[tuple[int, Scope]]:
    """Each node with its neighbours: greedy, by the edges that its removal adds and the size of what it leaves."""
    neighbours: dict[int, set[int]] = defaultdict(set)
    for scope in scopes:
        for axis in scope:
            neighbours[axis] |= scope - {axis}
    bits = {axis: math.log2(size) for axis, size in sizes.items()}

    def score(axis: int) -> float:
        near = neighbours[axis]
        if len(near) > 40:  # far too large to remove now, and slow to count
            return 1e6 * len(near)
        fill = sum(bits[a] * bits[b] for a, b in combinations(near, 2) if b not in neighbours[a])
        return (fill + 0.5 * sum(bits[a] for a in near)) * (1 + 0.1 * noise * rng.random())

    scores = {axis: score(axis) for axis in neighbours if axis not in keep}
    heap = sorted((value, axis) for axis, value in scores.items())
    while heap:
        value, axis = heapq.heappop(heap)
        if scores.get(axis) != value:
            continue
        yield axis, frozenset(neighbours[axis])
        del scores[axis]
        near = neighbours.pop(axis)
        for other in near:
            neighbours[other] |= near
            neighbours[other] -= {axis, other}
        for other in near - keep:
            scores[other] = score(other)
            heapq.heappush(heap, (scores[other], other))


def _pairs(scopes: Sequence[Scope], keep: Scope, sizes: Mapping[int, int], order: Iterator[int]) -> Pairs:
    """For each node in turn, multiply the terms that hold it, smallest product first."""
    live = dict(enumerate(scopes))
    holders: dict[int, set[int]] = defaultdict(set)
    for i, scope in live.items():
        for axis in scope:
            holders[axis].add(i)
    pairs: list[tuple[int, ...]] = []

    def result(pair: tuple[int, ...]) -> Scope:
        return frozenset(a for a in live[pair[0]] | live[pair[1]] if a in keep or not holders[a] <= set(pair))

    def merge(bucket: Collection[int]) -> None:
        while len(bucket) > 1:
            smallest = heapq.nsmallest(5, bucket, key=lambda i: _size(live[i], sizes))
            pair = min(combinations(smallest, 2), key=lambda pair: _size(result(pair), sizes))
            new, scope = len(scopes) + len(pairs), result(pair)
            for axis in live.pop(pair[0]) | live.pop(pair[1]):
                holders[axis].difference_update(pair)
            for axis in scope:
                holders[axis].add(new)
            live[new] = scope
            pairs.append(pair)

    for axis in order:
        merge(holders[axis])
    merge(live)
    return pairs
