"""Whole assignments, by retracing the eliminations from the last to the first."""

from __future__ import annotations

from collections.abc import Hashable, Mapping

import numpy as np

from graphs.engines.exact.operations import ROWS, Siblings
from graphs.engines.exact.terms import Tape, Term
from graphs.potential import Potential


def trace(
    tape: Tape, values: Mapping[Term, Potential], rows: int, draws: int, rng: np.random.Generator | None
) -> dict[Hashable, np.ndarray]:
    """State positions (draws, rows) for every node: sampled, or the best ones where there is no ``rng``.

    Once the nodes that outlive an elimination are set, its two terms give the weights of the nodes it removed.
    """
    chosen: dict[Hashable, np.ndarray] = {}  # each (siblings or 1, draws, rows)
    for step in reversed(tape.eliminations):
        shape = [tape.sizes[node] for node in step.nodes]
        options = np.indices(shape).reshape(len(shape), -1)
        chosen.update(zip(step.nodes, options[..., None, None, None], strict=True))
        logs = sum(_look_up(term, values[term], chosen) for term in (step.left, step.right))
        logs = np.broadcast_to(logs, np.broadcast_shapes(np.shape(logs), (1, 1, draws, rows)))
        best = logs.argmax(0) if rng is None else draw(logs, rng)
        chosen.update(zip(step.nodes, options[:, best], strict=True))
    return {
        sibling: states
        for node, stack in chosen.items()
        for sibling, states in zip(tape.siblings.get(node, [node]), stack, strict=True)
    }


def draw(logs: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """Positions along the first axis, each drawn in proportion to exp(logs)."""
    cumulative = np.exp(logs - logs.max(0).clip(min=-1e300))
    for state in range(1, len(cumulative)):
        cumulative[state] += cumulative[state - 1]
    return (cumulative[:-1] <= rng.random(logs.shape[1:]) * cumulative[-1]).sum(0)


def _look_up(term: Term, value: Potential, chosen: Mapping[Hashable, np.ndarray]) -> np.ndarray:
    index = []
    for axis, size in zip(term.axes, value.array.shape, strict=True):
        if isinstance(axis, Siblings):
            index.append(np.arange(size).reshape(-1, 1, 1))
        else:
            index.append(np.arange(size) if axis is ROWS else chosen[axis])
    return value.map(lambda array: array[tuple(index)]).logs()
