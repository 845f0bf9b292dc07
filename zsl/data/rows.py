"""Rows of features as a reader returns them, and the checks that every reader shares."""

from __future__ import annotations

import mmap
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
import psutil
from scipy import sparse

from zsl.table.names import listing, positions, suggestion

BLOCK = "features"  # the name of the one block of a file that names none
CHUNK_CELLS = 1 << 19


@dataclass(frozen=True, eq=False)
class Rows:
    """The content of one file or folder."""

    X: np.ndarray  # (rows, columns), or (rows,) paths of photos
    blocks: dict[str, int] = field(default_factory=dict)  # each block's number of columns, in order
    columns: tuple[str, ...] | None = None  # where the file names them
    labels: Any = None  # (rows,), as the file spells them
    names: Sequence[str] | None = None  # what to call each row: a photo's path, or the cell of an id column

    @property
    def are_photos(self) -> bool:
        return self.X.ndim == 1


def allocate(rows: int, columns: int) -> np.ndarray:
    """An empty float32 matrix, refused at once if it cannot fit."""
    needed, free = 4 * rows * columns, psutil.virtual_memory().available
    if needed > free:
        raise ValueError(
            f"{rows:,} rows × {columns:,} columns need {needed / 1e9:,.1f} GB of memory and "
            f"{free / 1e9:.1f} GB is free; use fewer rows, or a float32 .npy file, which is read in place"
        )
    return np.empty((rows, columns), np.float32)


def chunks(rows: int, columns: int) -> list[slice]:
    """Runs of rows small enough for the processor's cache."""
    step = max(1, CHUNK_CELLS // max(1, columns))
    return [slice(start, min(start + step, rows)) for start in range(0, rows, step)]


def release(X: np.ndarray) -> None:
    """Hand the pages of a read-only memory map back, so that reading through a file does not hold all of it."""
    source: Any = X
    while isinstance(source.base, np.ndarray):
        source = source.base
    if isinstance(source.base, mmap.mmap) and getattr(source, "mode", "") == "r" and hasattr(mmap, "MADV_DONTNEED"):
        source.base.madvise(mmap.MADV_DONTNEED)


def require_finite(values: np.ndarray, first_row: int = 0, where: str = "") -> None:
    """Refuse NaN and infinity, naming the first."""
    if values.dtype.kind == "f" and not np.isfinite(values).all():
        row, column = np.argwhere(~np.isfinite(values))[0]
        what = "missing (NaN)" if np.isnan(values[row, column]) else "infinite or too large for float32"
        raise ValueError(
            f"{where}row {first_row + row + 1}, column {column + 1} is {what}; fill it in or remove the row"
        )


def as_matrix(array: Any, *, keep_dtype: bool = False) -> np.ndarray:
    """Finite float32 rows from any array, dense or sparse. One that is so already is not copied."""
    array = sparse.csr_array(array) if sparse.issparse(array) else np.asanyarray(array)
    if array.dtype.kind not in "buif" or array.ndim < 2:
        raise ValueError(
            f"features are numbers shaped (rows, columns), not {array.dtype} shaped {array.shape}; "
            "for a single row or column, reshape it"
        )
    if array.ndim > 2:
        array = array.reshape(len(array), -1)
    in_place = not sparse.issparse(array) and (keep_dtype or array.dtype == np.float32)
    X = array if in_place else allocate(*array.shape)
    for chunk in chunks(*array.shape):
        if not in_place:
            with np.errstate(over="ignore"):
                X[chunk] = array[chunk].toarray() if sparse.issparse(array) else array[chunk]
        require_finite(X[chunk], chunk.start)
        if keep_dtype:  # rows to be predicted, which are then read a batch at a time
            release(X)
    return X


def lined_up(rows: Rows, blocks: Mapping[str, int] | None, columns: Sequence[str] | None) -> Rows:
    """The rows with the training data's columns in its order: by name where both have names."""
    if columns is not None and rows.columns is not None:
        order = column_order(columns, rows.columns)
    elif blocks and len(blocks) > 1 and len(rows.blocks) > 1:
        starts = np.cumsum([0, *rows.blocks.values()])
        runs = [np.arange(starts[at], starts[at + 1]) for at in column_order(list(blocks), list(rows.blocks), "block")]
        for (name, width), run in zip(blocks.items(), runs, strict=True):
            if len(run) != width:
                raise ValueError(f"block {name!r} has {len(run)} columns, but {width} in the training data")
        order = np.concatenate(runs)
    else:
        width = len(columns) if columns is not None else sum(blocks.values()) if blocks else rows.X.shape[1]
        if rows.X.shape[1] != width:
            raise ValueError(
                f"it has {rows.X.shape[1]} columns, but the training data has {width}; give the same features"
            )
        order = np.arange(width)
    X = rows.X if np.array_equal(order, np.arange(rows.X.shape[1])) else rows.X.take(order, axis=1)
    return replace(
        rows,
        X=X,
        blocks=dict(blocks or {BLOCK: len(order)}),
        columns=tuple(columns) if columns else rows.columns,
    )


def column_order(wanted: Sequence[str], present: Sequence[str], what: str = "column") -> np.ndarray:
    """Where each wanted name stands."""
    exact = {name: at for at, name in enumerate(present)}
    order = positions(wanted, present)
    order = np.array([exact.get(name, at) for name, at in zip(wanted, order, strict=True)], dtype=np.intp)
    if missing := [name for name, at in zip(wanted, order, strict=True) if at < 0]:
        spare = [name for at, name in enumerate(present) if at not in order]
        raise ValueError(
            f"the training data's {what} {listing(missing)} is missing{suggestion(missing[0], spare)}; "
            f"add it, or rename the {what} that holds it"
        )
    return order
