"""The steps that a plan runs, each on a whole chunk of rows."""

from __future__ import annotations

import math
from collections.abc import Collection, Hashable, Mapping

import numpy as np

from graphs.potential import SAFE_SPAN, Potential, bounded_exp, combined, log, log_sum, peak

Axes = tuple[Hashable, ...]

BLOCK = 2**18  # entries of a temporary array, where a step works through its operands piece by piece


class Axis:
    """An axis that is not a node, equal only to itself."""


class Siblings(Axis):
    """The axis along which one family of siblings is stacked."""


ROWS = Axis()  # always last, so that inner loops run along the rows


class Contraction:
    """Multiply two operands and sum, or maximise, over the shared axes that are not kept.

    The operands are seen as (B, M, K, rows) and (B, K, N, rows), and the result is (B, M, N, rows). If only one
    operand has rows, it must be the right one.
    """

    def __init__(
        self,
        left: Axes,
        right: Axes,
        keep: Collection[Hashable],
        sizes: Mapping[Hashable, int],
        maximise: bool,
    ) -> None:
        shared = [axis for axis in right if axis in left and axis is not ROWS]
        batch = [axis for axis in shared if axis in keep]
        self.summed = tuple(axis for axis in shared if axis not in keep)
        left_only = [axis for axis in left if axis not in right]
        right_only = [axis for axis in right if axis not in left and axis is not ROWS]
        left_rows, right_rows = [ROWS] * (ROWS in left), [ROWS] * (ROWS in right)
        b, m, k, n = (
            math.prod([sizes[axis] for axis in group]) for group in (batch, left_only, self.summed, right_only)
        )
        self.axes = (*batch, *left_only, *right_only, *right_rows)
        self.shape = tuple(-1 if axis is ROWS else sizes[axis] for axis in self.axes)
        self.left_order = [left.index(axis) for axis in (*batch, *left_only, *self.summed, *left_rows)]
        self.right_order = [right.index(axis) for axis in (*batch, *self.summed, *right_only, *right_rows)]
        self.left_shape, self.right_shape = (b, m, k, -1), (b, k, n, -1)
        self.work = b * m * k * n
        self.growth = math.log(k)
        self.maximise = maximise and k > 1

    def __call__(self, left: Potential, right: Potential) -> Potential:
        span = None if self.maximise else _joint_span(left, right, self.growth)
        a, b = (left.logs(), right.logs()) if span is None else (left.array, right.array)
        a = a.transpose(self.left_order).reshape(self.left_shape)
        b = b.transpose(self.right_order).reshape(self.right_shape)
        multiply = _product if span is not None else _max_product if self.maximise else _log_product
        return Potential(multiply(a, b).reshape(self.shape), span)


def _joint_span(left: Potential, right: Potential, growth: float = 0.0) -> float | None:
    """A bound on the span of the operands' product, or None if it has to be taken in logs."""
    if left.span is None or right.span is None:
        return None
    span = left.span + right.span + growth
    if span > SAFE_SPAN:  # bounds loosen with every step, so measure before giving up
        for operand in (left, right) if left.span > right.span else (right, left):
            span -= (operand.span or 0) - (operand.tightened().span or 0)
            if span < SAFE_SPAN / 2:
                break
    return span if span <= SAFE_SPAN else None


def _product(a: np.ndarray, b: np.ndarray) -> np.ndarray:
    batch, m, k, rows = a.shape
    n = b.shape[2]
    if k == 1:
        return a * b
    if rows == 1:
        return (a[..., 0] @ b.reshape(batch, k, -1)).reshape(batch, m, n, -1)
    if m * n * k > 6 * (m * k + k * n + m * n):  # enough arithmetic to repay moving the rows first for BLAS
        a, b = (np.ascontiguousarray(each.transpose(3, 0, 1, 2)) for each in (a, b))
        return np.ascontiguousarray((a @ b).transpose(1, 2, 3, 0))
    return np.einsum("bmkr,bknr->bmnr", a, b)


def _log_product(a: np.ndarray, b: np.ndarray) -> np.ndarray:
    """A shifted plain product, with the few entries that came out too small to trust redone term by term."""
    if a.shape[2] == 1:
        return a + b
    a_top, b_top = peak(a, 2), peak(b, 1)
    plain = _product(bounded_exp(a - a_top), bounded_exp(b - b_top))
    logs = log(plain)
    logs += a_top
    logs += b_top
    if plain.min() < 1e-280:
        reachable = _product((a > -np.inf).astype(float), (b > -np.inf).astype(float)) > 0
        doubtful = np.argwhere(reachable & (plain < 1e-280))
        a = np.broadcast_to(a, (*a.shape[:3], b.shape[3]))
        step = max(1, BLOCK // a.shape[2])
        for start in range(0, len(doubtful), step):
            batch, m, n, row = doubtful[start : start + step].T
            logs[batch, m, n, row] = log_sum(a[batch, m, :, row] + b[batch, :, n, row], 1)
    return logs


def _max_product(a: np.ndarray, b: np.ndarray) -> np.ndarray:
    best = np.full((*a.shape[:2], *b.shape[2:]), -np.inf)
    step = max(1, BLOCK // best.size)
    for k in range(0, a.shape[2], step):
        np.maximum(best, (a[:, :, k : k + step, None] + b[:, None, k : k + step]).max(2), out=best)
    return best


def stack(*siblings: Potential) -> Potential:
    return combined(np.array, siblings)


def multiply_stack(siblings: Potential) -> Potential:
    """The product over the first axis: in plain numbers for as many siblings at a time as is safe."""
    count = len(siblings.array)
    if siblings.span is None:
        return Potential(siblings.array.sum(0))
    if count * siblings.span <= SAFE_SPAN:
        return Potential(siblings.array.prod(0), count * siblings.span)
    step = max(1, int(SAFE_SPAN / max(1.0, siblings.tightened().span or 0)))
    return Potential(np.sum([log(siblings.array[i : i + step].prod(0)) for i in range(0, count, step)], 0))


class Selection:
    """For each state of the hubs, the product of one chosen entry from each sibling: a matrix product of logs.

    ``chosen`` is 0/1 and shaped (hub states, siblings × entries).
    """

    def __init__(self, chosen: np.ndarray, shape: tuple[int, ...]) -> None:
        self.chosen = chosen
        self.shape = shape
        self.work = chosen.size

    def __call__(self, siblings: Potential) -> Potential:
        logs = siblings.logs().reshape(self.chosen.shape[1], -1)
        if logs.min() > -np.inf:
            return Potential((self.chosen @ logs).reshape(self.shape))
        zeros = logs == -np.inf  # 0 × −∞ is NaN, so true zeros are counted apart
        totals = self.chosen @ np.where(zeros, 0, logs)
        return Potential(np.where(self.chosen @ zeros > 0, -np.inf, totals).reshape(self.shape))


def divide(top: Potential, bottom: Potential) -> Potential:
    """A broadcast quotient in which anything over 0 is 0: a state of weight 0 has no belief to pass on."""
    span = _joint_span(top, bottom)
    if span is not None:
        return Potential(top.array / np.where(bottom.array > 0, bottom.array, np.inf), span)
    logs = bottom.logs()
    return Potential(top.logs() - np.where(logs > -np.inf, logs, np.inf))
