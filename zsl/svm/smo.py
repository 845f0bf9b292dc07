"""Sequential minimal optimisation, on blocks of rows small enough for the processor's cache.

The dual of the SVM, in β = y α: maximise y·β − ½ β·K β, with Σ β = 0 and each β between 0 and its ``bound``,
which is C y, or 0 for a row that stays out. Its gradient is the ``residual`` y − K β. A step moves two
coefficients by opposite amounts, so the constraint, and with it the bias, is exact throughout.
"""

from __future__ import annotations

import numpy as np

from zsl.compiled import compiled

from .simd import WIDTH, aligned_zeros, load, splat, store

PLACES = 1023  # the low bits of a key hold a position in the block, which limits its size
BARRED = np.float32(1e30)
STRIPE = 8 * WIDTH  # columns of K whose changes are summed in registers


@compiled()
def optimality(bound: np.ndarray, beta: np.ndarray, residual: np.ndarray) -> tuple[float, float, int, int]:
    """libsvm's measure of the distance from the optimum, its bias, and the pair of rows that violates most."""
    highest, lowest, up, down, total, free = -np.inf, np.inf, 0, 0, 0.0, 0
    for i in range(len(beta)):
        can_rise, can_fall = beta[i] < max(bound[i], 0), beta[i] > min(bound[i], 0)
        if can_rise & (residual[i] > highest):
            highest, up = residual[i], i
        if can_fall & (residual[i] < lowest):
            lowest, down = residual[i], i
        total += residual[i] * (can_rise & can_fall)
        free += can_rise & can_fall
    if np.isinf(highest) or np.isinf(lowest):  # one label only
        return 0.0, np.sign(bound.sum()), up, down
    return highest - lowest, total / free if free else (highest + lowest) / 2, up, down


@compiled()
def _key(value: np.float32, place: int) -> np.int32:
    """An integer that sorts as the value does and carries its place, so that an argmax vectorises."""
    bits = np.float32(value).view(np.int32)
    return np.int32(((bits ^ ((bits >> 31) & 0x7FFFFFFF)) & ~PLACES) | place)


@compiled("contract")
def _move_and_pick(g: np.ndarray, step: np.float32, Ki: np.ndarray, Kj: np.ndarray, no_rise: np.ndarray) -> int:
    best = np.int32(-(2**31))
    for k in range(len(g)):
        g[k] -= step * (Ki[k] - Kj[k])
        best = max(best, _key(g[k] - no_rise[k], k))
    return int(best & PLACES)


@compiled("contract")
def _partner(
    g: np.ndarray, i: int, Ki: np.ndarray, diagonal: np.ndarray, no_fall: np.ndarray, floor: np.float32
) -> int:
    """The row whose step with row i gains most, among those that violate by more than ``floor``; else −1."""
    best, top, own = np.int32(0), g[i], diagonal[i]
    for k in range(len(g)):
        slope = top - g[k] - no_fall[k]
        curvature = max(own + diagonal[k] - np.float32(2) * Ki[k], np.float32(1e-12))
        slope = slope if slope > floor else np.float32(0)
        best = max(best, _key(slope * slope / curvature, k))
    return int(best & PLACES) if best > PLACES else -1


@compiled()
def improve_block(
    gram: np.ndarray,
    places: np.ndarray,
    rows: np.ndarray,
    bound: np.ndarray,
    beta: np.ndarray,
    residual: np.ndarray,
    outputs: np.ndarray,
    tolerance: float,
    patience: float,
) -> tuple[np.ndarray, int]:
    """Improve ``beta[outputs, rows]`` in place; return its change (outputs, rows) and the number of steps.

    ``gram[places, places]`` is the kernel of those rows. The residuals are left for the caller to update.
    """
    size = len(rows)
    padded = -(-size // 64) * 64
    local, is_gathered = np.empty((size, padded), np.float32), np.zeros(size, np.bool_)
    diagonal, g = aligned_zeros(padded), aligned_zeros(padded)
    no_rise, no_fall = aligned_zeros(padded), aligned_zeros(padded)
    no_rise[:] = no_fall[:] = BARRED
    for k in range(size):
        diagonal[k] = gram[places[k], places[k]]

    def row(k: int) -> np.ndarray:
        if not is_gathered[k]:
            source = gram[places[k]]
            for other in range(size):
                local[k, other] = source[np.uint64(places[other])]
            local[k, size:] = 0
            is_gathered[k] = True
        return local[k]

    change, steps = np.zeros((len(outputs), size), np.float32), 0
    for index, output in enumerate(outputs):
        limit, b, gradient = bound[output][rows], beta[output][rows], residual[output][rows]
        violation, bias, i, _ = optimality(limit, b, gradient)
        if violation < tolerance / 2:
            continue
        low, high = np.minimum(limit, 0), np.maximum(limit, 0)
        for k in range(size):
            g[k], no_rise[k], no_fall[k] = gradient[k] - bias, BARRED * (b[k] >= high[k]), BARRED * (b[k] <= low[k])
        floor = np.float32(max(violation * patience, tolerance / 2))
        for _ in range(4 * size):
            j = _partner(g, i, row(i), diagonal, no_fall, floor)
            if j < 0:
                break
            curvature = max(diagonal[i] + diagonal[j] - 2 * local[i, j], 1e-12)
            step = min((g[i] - g[j]) / curvature, high[i] - b[i], b[j] - low[j])
            b[i] = high[i] if step == high[i] - b[i] else b[i] + step
            b[j] = low[j] if step == b[j] - low[j] else b[j] - step
            no_rise[i], no_fall[i] = BARRED * (b[i] >= high[i]), 0
            no_rise[j], no_fall[j] = 0, BARRED * (b[j] <= low[j])
            i = _move_and_pick(g, np.float32(step), local[i], row(j), no_rise)
            steps += 1
            if no_rise[i]:
                break
        for k in range(size):
            change[index, k] = b[k] - beta[output, rows[k]]
            beta[output, rows[k]] = b[k]
    return change, steps


@compiled()
def spread(
    gram: np.ndarray, rows: np.ndarray, change: np.ndarray, residual: np.ndarray, outputs: np.ndarray, group: int
) -> int:
    """``residual[outputs] -= change @ gram[rows]``, skipping zeros; return the number of nonzero changes.

    Each piece of the Gram matrix is read from memory once, and from the cache for every further output.
    ``group`` rows are summed at a time in float32, so it sets the rounding.
    """
    n, moved = len(gram), 0
    whole = n - n % STRIPE
    sums = aligned_zeros(STRIPE)
    starts, amounts = np.empty((len(outputs), group), np.int64), np.empty((len(outputs), group), np.float32)
    for first in range(0, len(rows), group):
        counts = np.zeros(len(outputs), np.int64)
        for index in range(len(outputs)):
            for k in range(first, min(first + group, len(rows))):
                if change[index, k]:
                    starts[index, counts[index]], amounts[index, counts[index]] = rows[k] * n, change[index, k]
                    counts[index] += 1
        moved += counts.sum()
        for column in range(0, whole, STRIPE):
            for index in range(len(outputs)):
                if not counts[index]:
                    continue
                s0 = s1 = s2 = s3 = s4 = s5 = s6 = s7 = splat(0)
                for k in range(counts[index]):
                    at, x = starts[index, k] + column, splat(amounts[index, k])
                    s0, s1 = s0 + x * load(gram, at), s1 + x * load(gram, at + WIDTH)
                    s2, s3 = s2 + x * load(gram, at + 2 * WIDTH), s3 + x * load(gram, at + 3 * WIDTH)
                    s4, s5 = s4 + x * load(gram, at + 4 * WIDTH), s5 + x * load(gram, at + 5 * WIDTH)
                    s6, s7 = s6 + x * load(gram, at + 6 * WIDTH), s7 + x * load(gram, at + 7 * WIDTH)
                for lane, part in enumerate((s0, s1, s2, s3, s4, s5, s6, s7)):
                    store(sums, lane * WIDTH, part)
                output = np.uint64(outputs[index])
                for k in range(STRIPE):
                    residual[output, np.uint64(column + k)] -= sums[k]
        for index in range(len(outputs)):
            for k in range(counts[index]):
                source = gram[starts[index, k] // n]
                for column in range(whole, n):
                    residual[outputs[index], column] -= np.float64(amounts[index, k]) * source[column]
    return moved
