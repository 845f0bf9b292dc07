"""The χ² distance, Σ (x − y)² / (x + y), between many rows.

It equals Σ x + Σ y − 4 Σ 1 / (1/x + 1/y). In that form the zeros of x are skipped, and four terms share one
division. Pairs so close that the subtraction would lose digits are done again by the definition.
"""

from __future__ import annotations

from typing import Any

import numpy as np

from zsl.compiled import compiled, in_threads, spans

from .pairs import CLOSE, SMALL, by_definition, chi2_distance
from .simd import WIDTH, aligned_zeros, load, splat, store

LANES = 4 * WIDTH  # rows of B that lie side by side in a panel
DEPTH = 128  # columns in a panel, which then stays in the level-1 cache
HUGE = np.float32(2.0**30)  # reciprocals lie within 1/HUGE..HUGE, so a product of four fits in float32
FEW_ROWS = 12  # below this, laying out panels costs more than it saves


def chi2_distances(A: np.ndarray, B: np.ndarray, lower: bool = False) -> np.ndarray:
    """Distances (a, b) between the non-negative, C-ordered float32 rows A (a, columns) and B (b, columns).

    With ``lower``, A is the last rows of B, and entries above the diagonal may be left at zero.
    """
    if len(A) < FEW_ROWS or B.size <= SMALL:
        return by_definition(A, B, is_chi2=True)
    out = np.zeros((len(A), len(B)), np.float32)
    sums = A.sum(axis=1, dtype=np.float64)
    # No term exceeds x, so a y far above every x may count as infinite, and one far below as zero.
    unit = np.float32(max(float(A.max()) / 2**20, 1e-30))
    entries = _nonzero_reciprocals(A, unit)

    def fill(span: slice) -> None:
        for start in range(span.start, span.stop, LANES):
            first = max(start - (len(B) - len(A)), 0) if lower else 0
            rows = B[start : start + LANES]
            harmonic = _harmonic_sums(*entries, first, rows, unit)
            _finish(harmonic, unit, A, sums, first, rows, start, out)

    in_threads(fill, spans(len(B), 4 * LANES))
    return out


@compiled()
def _reciprocal(value: np.float32, unit: np.float32) -> np.float32:
    return min(max(unit / abs(value), np.float32(1) / HUGE), HUGE)


@compiled()
def _nonzero_reciprocals(A: np.ndarray, unit: np.float32) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Each row's nonzero entries, panel by panel, padded to fours: bounds, places in the panel, reciprocals."""
    rows, columns = A.shape
    panels = -(-columns // DEPTH)
    bounds = np.zeros(panels * rows + 1, np.int64)
    places = np.empty(rows * (columns + 4 * panels), np.uint16)
    values = np.empty(len(places), np.float32)
    count = 0
    for panel in range(panels):
        for i in range(rows):
            for k in range(min(DEPTH, columns - panel * DEPTH)):
                value = A[i, panel * DEPTH + k]
                places[count], values[count] = k * LANES, _reciprocal(value, unit)
                count += value > 0
            while count % 4:
                places[count], values[count] = 0, HUGE
                count += 1
            bounds[panel * rows + i + 1] = count
    return bounds, places, values


@compiled()
def _four_terms(panel: np.ndarray, lane: int, places: Any, x: Any) -> Any:
    a, b = load(panel, places[0] + lane) + x[0], load(panel, places[1] + lane) + x[1]
    c, d = load(panel, places[2] + lane) + x[2], load(panel, places[3] + lane) + x[3]
    ab, cd = a * b, c * d
    return ((a + b) * cd + (c + d) * ab) / (ab * cd)


@compiled()
def _harmonic_sums(
    bounds: np.ndarray, places: np.ndarray, values: np.ndarray, first: int, B: np.ndarray, unit: np.float32
) -> np.ndarray:
    """Σ 1 / (unit/x + unit/y), shape (a, LANES), for the rows of A from ``first`` on and up to LANES rows B."""
    columns = B.shape[1]
    panels = -(-columns // DEPTH)
    rows = (len(bounds) - 1) // panels
    sums, panel = aligned_zeros(rows * LANES), aligned_zeros(DEPTH * LANES)
    for index in range(panels):
        for j in range(len(B)):
            part = B[j, index * DEPTH : (index + 1) * DEPTH]
            for k in range(len(part)):
                panel[k * LANES + j] = part[k]
        for k in range(len(panel)):
            panel[k] = _reciprocal(panel[k], unit)
        for i in range(first, rows):
            s0 = s1 = s2 = s3 = splat(0)
            for four in range(bounds[index * rows + i] // 4, bounds[index * rows + i + 1] // 4):
                e = np.uint32(4 * four)  # unsigned, which spares the test for a negative index
                at = places[e], places[e + 1], places[e + 2], places[e + 3]
                x = splat(values[e]), splat(values[e + 1]), splat(values[e + 2]), splat(values[e + 3])
                s0 = s0 + _four_terms(panel, 0, at, x)
                s1 = s1 + _four_terms(panel, WIDTH, at, x)
                s2 = s2 + _four_terms(panel, 2 * WIDTH, at, x)
                s3 = s3 + _four_terms(panel, 3 * WIDTH, at, x)
            for lane, part_sum in enumerate((s0, s1, s2, s3)):
                offset = i * LANES + lane * WIDTH
                store(sums, offset, load(sums, offset) + part_sum)
    return sums.reshape(rows, LANES)


@compiled("reassoc")
def _finish(
    harmonic: np.ndarray,
    unit: np.float32,
    A: np.ndarray,
    sums: np.ndarray,
    first: int,
    B: np.ndarray,
    start: int,
    out: np.ndarray,
) -> None:
    others = np.zeros(len(B))
    for j in range(len(B)):
        for k in range(B.shape[1]):
            others[j] += B[j, k]
    for i in range(first, len(A)):
        for j in range(len(B)):
            both = sums[i] + others[j]
            distance = both - 4.0 * unit * harmonic[i, j]
            out[i, start + j] = distance if distance > CLOSE * both else chi2_distance(A[i], B[j])
