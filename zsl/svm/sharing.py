"""Kernel values kept between the estimators of one run. Rows are recognised by their content."""

from __future__ import annotations

import hashlib
import weakref
from collections.abc import Callable, Hashable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass, field

import numpy as np
import psutil
from sklearn.utils import check_array

from zsl.compiled import compiled, in_threads, spans
from zsl.progress import track

from .blocks import Block, Matrix

# Given a span of the rows of A, their distances to B; with `lower`, to the rows of B up to the span's end.
Distances = Callable[[slice, bool], np.ndarray]

RESERVE = 0.25  # of the machine's memory is left for the work between one kernel and the next


@dataclass(frozen=True)
class _Pool:
    """One block's distances between all the rows of a data set."""

    position: dict[bytes, int]  # by a prepared row's digest
    triangle: np.ndarray  # the pair i ≥ j is at i (i + 1) / 2 + j


@dataclass
class _Store:
    data: Matrix | None
    free: float  # bytes
    matrices: dict[Hashable, np.ndarray] = field(default_factory=dict)  # least recently used first
    pools: dict[Hashable, _Pool | None] = field(default_factory=dict)  # None once given up
    digests: dict[int, tuple[weakref.ref[np.ndarray], list[bytes]]] = field(default_factory=dict)

    def digest(self, rows: np.ndarray) -> list[bytes]:
        """One for each prepared row."""
        self.digests = {key: entry for key, entry in self.digests.items() if entry[0]() is not None}
        if id(rows) not in self.digests:
            parts = in_threads(lambda span: [hashlib.sha256(row).digest() for row in rows[span]], spans(len(rows), 512))
            self.digests[id(rows)] = weakref.ref(rows), [each for part in parts for each in part]
        return self.digests[id(rows)][1]

    def make_room(self, size: int) -> bool:
        """Take ``size`` bytes, dropping old matrices if that frees enough."""
        if size > self.free + sum(matrix.nbytes for matrix in self.matrices.values()):
            return False
        while size > self.free:
            self.drop_oldest()
        self.free -= size
        return True

    def give_way(self, size: int) -> None:
        """Drop what is kept, the matrices first, until the machine has ``size`` bytes to spare."""
        while self.matrices and _spare() < size:
            self.drop_oldest()
        for key, pool in self.pools.items():
            if pool is not None and _spare() < size:
                self.free += pool.triangle.nbytes
                self.pools[key] = None

    def drop_oldest(self) -> None:
        self.free += self.matrices.pop(next(iter(self.matrices))).nbytes

    def pool(self, block: Block) -> _Pool | None:
        """Only for χ², where scaling looks at one row alone, so that no fold learns from another's rows."""
        data = self.data
        if data is None or block.kind != "chi2" or block.stop > data.shape[1]:
            return None
        key, count = (block.start, block.stop, block.unit_sum), data.shape[0]
        size = count * (count + 1) // 2
        if key not in self.pools and data[:, block.start : block.stop].min() >= 0:
            if min(self.free, _spare()) <= 12 * size:  # the triangle, and room for one Gram matrix
                return None
            self.free -= 4 * size
            rows, triangle = block.prepare(data), np.empty(size, np.float32)
            for span in track(spans(count, 2048), "Distances for all folds"):
                distances = block.distances(rows[span], rows[: span.stop], lower=True)
                for i, row in enumerate(distances, span.start):
                    triangle[i * (i + 1) // 2 :][: i + 1] = row[: i + 1]
            self.pools[key] = _Pool({digest: i for i, digest in enumerate(self.digest(rows))}, triangle)
        return self.pools.get(key)


_store: ContextVar[_Store | None] = ContextVar("store", default=None)


@contextmanager
def shared_kernels(X: Matrix | None = None, memory_gb: float | None = None) -> Iterator[None]:
    """Inside the block, estimators with the same kernel and rows compute its values once.

    Give the whole data set as X when several folds of it will be fitted: the χ² distances between its rows are
    then computed once, for as many blocks as fit. Each fold still takes its bandwidths from its own training
    rows, so the results are those of separate runs. ``memory_gb`` limits what is kept; by default it is 60% of
    the memory now available, and less once the machine runs short. A block inside another shares the outer
    one's store.
    """
    store = _store.get()
    if store is None:
        store = _Store(None, 0.6 * psutil.virtual_memory().available if memory_gb is None else memory_gb * 1e9)
    if store.data is None and X is not None:
        store.data = check_array(X, accept_sparse="csr", ensure_all_finite=False)
    token = _store.set(store)
    try:
        yield
    finally:
        _store.reset(token)


def remembered(
    blocks: tuple[Block, ...],
    A: tuple[np.ndarray, ...],
    B: tuple[np.ndarray, ...],
    compute: Callable[[], np.ndarray],
) -> np.ndarray:
    """The kernel between the prepared rows A and B, read-only: as it was kept, or else ``compute()``."""
    store = _store.get()
    if store is None:
        return _read_only(compute())
    content = tuple(hashlib.sha256(b"".join(store.digest(rows))).digest() for rows in (*A, *B))
    key = tuple((block.kind, block.gamma) for block in blocks), content
    if key in store.matrices:
        matrix = store.matrices[key] = store.matrices.pop(key)
        return matrix
    store.give_way(4 * len(A[0]) * len(B[0]))
    matrix = _read_only(compute())
    if store.make_room(matrix.nbytes):
        store.matrices[key] = matrix
    return matrix


def distances_between(block: Block, A: np.ndarray, B: np.ndarray) -> Distances:
    """Look the distances of prepared rows up if they are all in the shared data set, or else compute them."""
    store = _store.get()
    if store is not None and (pool := store.pool(block)) is not None:
        a, b = (np.array([pool.position.get(digest, -1) for digest in store.digest(rows)]) for rows in (A, B))
        if min(a.min(), b.min()) >= 0:
            return lambda span, lower: _look_up(pool.triangle, a[span], b[: span.stop if lower else None])
    return lambda span, lower: block.distances(A[span], B[: span.stop if lower else None], lower)


def _spare() -> float:
    """The bytes available beyond the reserve. A small matrix may dip into it, so that a busy machine still shares."""
    memory = psutil.virtual_memory()
    return max(memory.available - RESERVE * memory.total, memory.available / 50)


def _read_only(matrix: np.ndarray) -> np.ndarray:
    matrix.flags.writeable = False
    return matrix


def _look_up(triangle: np.ndarray, a: np.ndarray, b: np.ndarray) -> np.ndarray:
    out = np.empty((len(a), len(b)), np.float32)
    in_threads(lambda span: _gather(triangle, a[span], b, out[span]), spans(len(a), 128))
    return out


@compiled()
def _gather(triangle: np.ndarray, a: np.ndarray, b: np.ndarray, out: np.ndarray) -> None:
    for start in range(0, len(b), 256):  # in tiles, as pairs above the diagonal are read down a column
        for i in range(len(a)):
            for j in range(start, min(start + 256, len(b))):
                high, low = max(a[i], b[j]), min(a[i], b[j])
                out[i, j] = triangle[high * (high + 1) // 2 + low]
