"""Non-negative arrays that never underflow.

Plain products are several times faster than log-space ones, and as accurate while every number stays within
float64's range. So a potential carries a bound on its magnitudes, and moves to logs only when that runs out.
"""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence

import numpy as np

SAFE_SPAN = 690.0  # float64 keeps full precision from e⁻⁷⁰⁸ to e⁷⁰⁹


class Potential:
    """An array of weights whose non-zero entries lie within e^±``span``, or of logs if ``span`` is None."""

    __slots__ = ("array", "span")

    def __init__(self, array: np.ndarray, span: float | None = None) -> None:
        self.array = array
        self.span = span

    @classmethod
    def of(cls, weights: np.ndarray) -> Potential:
        """Measure the span of plain weights, which must be finite and not negative."""
        low, high = weights.min(), weights.max()
        if not 0 <= low <= high < math.inf:
            raise ValueError("weights must be finite and not negative")
        if high == 0:
            return cls(weights, 0.0)
        if low == 0:
            low = (weights + high * (weights == 0)).min()
        return cls(weights, max(math.log(high), -math.log(low)))

    def logs(self) -> np.ndarray:
        return self.array if self.span is None else log(self.array)

    def weights(self) -> np.ndarray:
        """The plain numbers. Those too small for float64 read as 0."""
        return np.exp(self.array) if self.span is None else self.array

    def tightened(self) -> Potential:
        """The same numbers with their true span, as plain weights if they fit."""
        if self.span is not None:
            return Potential.of(self.array)
        low = self.array.min()
        if low == -np.inf:
            low = self.array[self.array > -np.inf].min(initial=0)
        span = float(max(self.array.max(), -low, 0))
        return Potential(np.exp(self.array), span) if span < SAFE_SPAN else self

    def map(self, rearrange: Callable[[np.ndarray], np.ndarray]) -> Potential:
        """Apply a function that only moves, picks or repeats entries."""
        return Potential(rearrange(self.array), self.span)

    def normalised(self) -> tuple[Potential, np.ndarray]:
        """Scale (..., rows) to sum to one in each row, and give the log totals. Rows of zeros become NaN."""
        states = tuple(range(self.array.ndim - 1))
        with np.errstate(divide="ignore", invalid="ignore"):
            if self.span is not None and 2 * self.span < SAFE_SPAN:
                total = self.array.sum(states)
                return Potential(self.array / total, SAFE_SPAN), np.log(total)
            logs = self.logs()
            top = peak(logs, states)
            shifted = logs - top
            rest = np.log(bounded_exp(shifted).sum(states))
            shifted -= rest
            return Potential(shifted), rest + top.reshape(-1)


def combined(join: Callable[[list[np.ndarray]], np.ndarray], parts: Sequence[Potential]) -> Potential:
    """Stack or concatenate potentials, in logs if any of them is."""
    spans = [part.span for part in parts if part.span is not None]
    if len(spans) == len(parts):
        return Potential(join([part.array for part in parts]), max(spans))
    return Potential(join([part.logs() for part in parts]))


def log(weights: np.ndarray) -> np.ndarray:
    """The logarithm, where log 0 = −∞ is no cause for a warning."""
    with np.errstate(divide="ignore"):
        return np.log(weights)


def bounded_exp(logs: np.ndarray) -> np.ndarray:
    """exp for terms of a sum: those below e⁻⁷⁰⁰ become 0, which spares the processor its slow subnormal path."""
    if logs.min() > -700:
        return np.exp(logs)
    return np.exp(np.maximum(logs, -700)) * (logs > -700)


def peak(logs: np.ndarray, axis: int | tuple[int, ...]) -> np.ndarray:
    """The maximum along axes, to be subtracted: 0 where every entry is −∞."""
    top = logs.max(axis, keepdims=True)
    return np.where(top > -np.inf, top, 0.0)


def log_sum(logs: np.ndarray, axis: int | tuple[int, ...]) -> np.ndarray:
    """log Σ exp along axes."""
    top = peak(logs, axis)
    return log(bounded_exp(logs - top).sum(axis)) + top.squeeze(axis)
