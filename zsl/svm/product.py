"""Products of chosen rows of a large float32 matrix, read in place.

BLAS wants the rows gathered and then copies them again, which costs as much as a narrow product itself.
"""

from __future__ import annotations

from typing import Any

import numpy as np

from zsl.compiled import compiled, in_threads, spans

from .simd import WIDTH, aligned_zeros, load, splat, store

ROWS, COLUMNS = 8, 3 * WIDTH  # a tile of sums: 24 of AVX-512's 32 registers
DEPTH, PANELS = 512, 4  # the part of B that stays in the level-2 cache


def product(A: np.ndarray, B: np.ndarray, rows: np.ndarray | None = None) -> np.ndarray:
    """``A[rows, :k] @ B`` in float32, for B (k, m)."""
    B = B.astype(np.float32, copy=False)
    count, width = len(A if rows is None else rows), B.shape[1]
    is_small = count < 64 or count * B.size < 2**24 or (rows is None and width < 4)
    if WIDTH < 16 or is_small or A.dtype != np.float32 or not A.flags.c_contiguous:
        return (A if rows is None else A[rows])[:, : len(B)] @ B
    chosen = np.arange(count) if rows is None else rows.astype(np.int64)
    chosen = np.pad(chosen, (0, -count % ROWS), mode="edge")
    panels = -(-width // COLUMNS)
    packed = aligned_zeros(panels * len(B) * COLUMNS).reshape(panels, len(B), COLUMNS)

    def pack(group: slice) -> None:
        for panel in range(group.start, group.stop):
            part = B[:, panel * COLUMNS : (panel + 1) * COLUMNS]
            packed[panel, :, : part.shape[1]] = part

    in_threads(pack, spans(panels, 2**20 // packed[0].size))
    out = np.zeros((len(chosen), panels * COLUMNS), np.float32)
    source = A.view()
    source.flags.writeable = False  # one compiled version serves writable and read-only input
    tasks = spans(len(chosen), 128 if count < 2048 else 256)
    in_threads(lambda span: _multiply(source, chosen[span], packed, out[span]), tasks)
    return out[:count, :width]


def submatrix(A: np.ndarray, rows: np.ndarray, dtype: type) -> np.ndarray:
    """A C-ordered copy of ``A[rows][:, rows]``."""
    out: np.ndarray = np.empty((len(rows), len(rows)), dtype)

    def copy(span: slice) -> None:
        for i in range(span.start, span.stop):
            out[i] = A[rows[i]].take(rows, mode="clip")  # which skips the check of each index

    in_threads(copy, spans(len(rows), 2**21 // len(rows)))
    return out


def transposed(A: np.ndarray, rows: np.ndarray) -> np.ndarray:
    """A C-ordered copy of ``A[rows].T``, made in pieces that stay in the cache."""
    out = np.empty((A.shape[1], len(rows)), A.dtype)

    def copy(span: slice) -> None:
        for piece in spans(A.shape[1], 64):
            out[piece, span] = A[rows[span], piece].T

    in_threads(copy, spans(len(rows), max(1024, 2**16 // A.shape[1])))
    return out


@compiled()
def _step(sums: Any, a: np.float32, b: Any) -> Any:
    x = splat(a)
    return sums[0] + x * b[0], sums[1] + x * b[1], sums[2] + x * b[2]


@compiled()
def _multiply(A: np.ndarray, rows: np.ndarray, packed: np.ndarray, out: np.ndarray) -> None:
    panels, depth, _ = packed.shape
    for group in range(0, panels, PANELS):
        for start in range(0, depth, DEPTH):
            for i in range(0, len(rows), ROWS):
                r = rows[i : i + ROWS].view(np.uint64)  # unsigned, which spares the test for a negative index
                r0, r1, r2, r3, r4, r5, r6, r7 = r[0], r[1], r[2], r[3], r[4], r[5], r[6], r[7]
                for panel in range(group, min(group + PANELS, panels)):
                    s0 = s1 = s2 = s3 = s4 = s5 = s6 = s7 = (splat(0), splat(0), splat(0))
                    for position in range(start, min(start + DEPTH, depth)):
                        k, at = np.uint64(position), (panel * depth + position) * COLUMNS
                        b = load(packed, at), load(packed, at + WIDTH), load(packed, at + 2 * WIDTH)
                        s0, s1 = _step(s0, A[r0, k], b), _step(s1, A[r1, k], b)
                        s2, s3 = _step(s2, A[r2, k], b), _step(s3, A[r3, k], b)
                        s4, s5 = _step(s4, A[r4, k], b), _step(s5, A[r5, k], b)
                        s6, s7 = _step(s6, A[r6, k], b), _step(s7, A[r7, k], b)
                    for row, sums in enumerate((s0, s1, s2, s3, s4, s5, s6, s7)):
                        for lane, part in enumerate(sums):
                            at = (i + row) * out.shape[1] + panel * COLUMNS + lane * WIDTH
                            store(out, at, load(out, at) + part)
