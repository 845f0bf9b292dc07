"""The inner loops of fragment matching: normalised cross-correlation near each fragment's place.

A fragment's search window is far too small for a Fourier transform to pay. So the images are the innermost
axis, and each multiplication by a template's value serves a whole vector of images and shifts.
"""

import numpy as np
from numba import uint64

from zsl.compiled import compiled

_compiled = compiled("contract", "reassoc", "nsz", "nnan")

FLAT = 1e-5  # a patch whose standard deviation is below this is flat, and correlates with nothing
TAPS = 8  # template values applied in one pass over the running sums


@_compiled
def match_block(
    maps: np.ndarray,  # (images, rows, columns, channels)
    templates: np.ndarray,  # the templates end to end, each (height, width, channels), mean 0 and norm 1
    starts: np.ndarray,  # (fragments,) where each begins
    windows: np.ndarray,  # (fragments, 6) height, width, then the first and last top, and first and last left
    absolute: bool,
    scores: np.ndarray,  # out: (images, fragments)
    places: np.ndarray,  # out: (images, fragments, 2)
) -> None:
    """Find each template's highest correlation, and its place, in each image of a small block."""
    count, _, columns, channels = maps.shape
    few = count < 6 and channels > 1
    lanes = maps.ravel() if few else np.ascontiguousarray(maps.transpose(1, 3, 2, 0)).ravel()
    sums, squares = _integrals(maps)
    products = np.empty(columns * count, np.float32)
    best, where = np.empty(count, np.float32), np.empty(count, np.int32)
    size = (0, 0)
    for j in np.argsort(windows[:, 0] * (columns + 1) + windows[:, 1]):  # one size shares its norms
        height, width, top, last_top, left, last_left = windows[j]
        if (height, width) != size:
            size = (height, width)
            scales = _inverse_norms(sums, squares, height, width, height * width * channels)
            offsets = _offsets(height, width, channels, columns, count)
        template = templates[starts[j] : starts[j] + len(offsets)]
        row = products[: (last_left - left + 1) * count]
        best[:] = -2
        for y in range(top, last_top + 1):
            if few:
                _along_rows(maps, template, height, y, left, row)
            else:
                _across_images(lanes[(y * channels * columns + left) * count :], template, offsets, row)
            for x in range(left, last_left + 1):
                _keep_best(row[(x - left) * count :], scales[y, x], absolute, y * columns + x, best, where)
        for n in range(count):
            scores[n, j] = min(max(best[n], -1), 1)
            places[n, j, 0], places[n, j, 1] = divmod(where[n], np.int32(columns))


@_compiled
def _across_images(lanes: np.ndarray, template: np.ndarray, offsets: np.ndarray, out: np.ndarray) -> None:
    """Dot products for one row of shifts. Unsigned indices spare the check for negatives, so it vectorises."""
    out[:] = 0
    whole = len(template) - len(template) % TAPS
    for k in range(0, whole, TAPS):
        t0, t1, t2, t3 = template[k], template[k + 1], template[k + 2], template[k + 3]
        t4, t5, t6, t7 = template[k + 4], template[k + 5], template[k + 6], template[k + 7]
        o0, o1, o2, o3 = offsets[k], offsets[k + 1], offsets[k + 2], offsets[k + 3]
        o4, o5, o6, o7 = offsets[k + 4], offsets[k + 5], offsets[k + 6], offsets[k + 7]
        for i in range(uint64(len(out))):
            first = t0 * lanes[o0 + i] + t1 * lanes[o1 + i] + t2 * lanes[o2 + i] + t3 * lanes[o3 + i]
            out[i] += first + t4 * lanes[o4 + i] + t5 * lanes[o5 + i] + t6 * lanes[o6 + i] + t7 * lanes[o7 + i]
    for k in range(whole, len(template)):
        for i in range(uint64(len(out))):
            out[i] += template[k] * lanes[offsets[k] + i]


@_compiled
def _along_rows(maps: np.ndarray, template: np.ndarray, height: int, y: int, left: int, out: np.ndarray) -> None:
    """The same products for too few images to fill a vector, which a template's row fills instead."""
    count, rows, columns, channels = maps.shape
    values, length = maps.ravel(), uint64(len(template) // height)
    for i in range(len(out)):
        shift, n = divmod(i, count)
        total = np.float32(0)
        for line in range(height):
            here, there = uint64(line) * length, uint64(((n * rows + y + line) * columns + left + shift) * channels)
            for k in range(length):
                total += template[here + k] * values[there + k]
        out[i] = total


@_compiled
def _keep_best(
    products: np.ndarray, scales: np.ndarray, absolute: bool, place: int, best: np.ndarray, where: np.ndarray
) -> None:
    for n in range(len(best)):
        score = abs(products[n] * scales[n]) if absolute else products[n] * scales[n]
        where[n] = place if score > best[n] else where[n]
        best[n] = max(score, best[n])


@_compiled
def _offsets(height: int, width: int, channels: int, columns: int, count: int) -> np.ndarray:
    """Where each of a template's values falls in maps laid out as (rows, channels, columns, images)."""
    offsets = np.empty((height, width, channels), np.uint64)
    for y, x, channel in np.ndindex(height, width, channels):
        offsets[y, x, channel] = ((y * channels + channel) * columns + x) * count
    return offsets.ravel()


@_compiled
def _integrals(maps: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Summed-area tables of the values and of their squares, (rows + 1, columns + 1, images)."""
    count, rows, columns, channels = maps.shape
    sums, squares = np.zeros((rows + 1, columns + 1, count)), np.zeros((rows + 1, columns + 1, count))
    for y in range(rows):
        for n in range(count):
            total = square = 0.0
            for x in range(columns):
                for channel in range(channels):
                    value = np.float64(maps[n, y, x, channel])
                    total, square = total + value, square + value * value
                sums[y + 1, x + 1, n] = sums[y, x + 1, n] + total
                squares[y + 1, x + 1, n] = squares[y, x + 1, n] + square
    return sums, squares


@_compiled
def _inverse_norms(sums: np.ndarray, squares: np.ndarray, height: int, width: int, size: int) -> np.ndarray:
    """1 / ‖patch − its mean‖ at every place, and 0 where the patch is flat."""
    scales = np.empty((sums.shape[0] - height, sums.shape[1] - width, sums.shape[2]), np.float32)
    for y, x in np.ndindex(scales.shape[0], scales.shape[1]):
        low, right = y + height, x + width
        for n in range(scales.shape[2]):
            total = sums[low, right, n] - sums[y, right, n] - sums[low, x, n] + sums[y, x, n]
            square = squares[low, right, n] - squares[y, right, n] - squares[low, x, n] + squares[y, x, n]
            spread = np.float32(square - total * total * (1 / size))
            scales[y, x, n] = np.float32(1) / np.sqrt(spread) if spread > size * FLAT**2 else np.float32(0)
    return scales
