"""NumPy's files: ``.npy``, and ``.npz`` with named blocks or a sparse matrix."""

from __future__ import annotations

import lzma
import math
import zipfile
import zlib
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from tokenize import TokenError
from typing import IO

import numpy as np
from joblib import Parallel, delayed
from numpy.lib import format as npy
from scipy import sparse

from zsl.notes import note
from zsl.progress import track
from zsl.table.names import listing, name_key, suggestion

from .columns import ID_HEADERS, LABEL_HEADERS
from .rows import BLOCK, Rows, allocate, as_matrix, chunks, column_order, require_finite


@dataclass(frozen=True)
class _Header:
    shape: tuple[int, ...]
    fortran_order: bool
    dtype: np.dtype

    @property
    def width(self) -> int:
        return math.prod(self.shape[1:])


def load_npy(path: Path) -> np.ndarray:
    """The array, memory-mapped."""
    with _whole(), path.open("rb") as file:
        header = _read_header(file)
        _refuse_objects(header, "it")
        if path.stat().st_size - file.tell() < math.prod(header.shape) * header.dtype.itemsize:
            raise EOFError("it ends early")
    return np.load(path, mmap_mode="r")


def read_npy(path: Path, *, keep_dtype: bool = False) -> Rows:
    X = as_matrix(load_npy(path), keep_dtype=keep_dtype)
    return Rows(X, {BLOCK: X.shape[1]})


def read_npz(path: Path, label: str | None = None, wanted: Mapping[str, int] | None = None) -> Rows:
    """Labels, and every other array as a block. The blocks are unpacked straight into one matrix."""
    with _whole(), zipfile.ZipFile(path) as archive:
        members = {info.filename.removesuffix(".npy"): info for info in archive.infolist()}
        if {"format", "shape", "data"} <= members.keys():
            X = as_matrix(sparse.load_npz(path))
            return Rows(X, {BLOCK: X.shape[1]})
        headers = {name: _read_header(archive.open(info)) for name, info in members.items()}
        label = _label_array(headers, label)
        labels = None
        if label is not None and not wanted:
            _refuse_objects(headers[label], repr(label))
            labels = npy.read_array(archive.open(members[label]))
        blocks, count = _blocks({name: header for name, header in headers.items() if name != label})
        if wanted and len(wanted) > 1 and len(blocks) > 1:
            names = list(blocks)
            blocks = {names[at]: blocks[names[at]] for at in column_order(list(wanted), names, "block")}
        X = allocate(count, sum(blocks.values()))
        views = dict(zip(blocks, np.split(X, np.cumsum(list(blocks.values()))[:-1], axis=1), strict=True))
        # LZMA is several times slower than the rest, so it starts first.
        order = sorted(blocks, key=lambda name: (members[name].compress_type, members[name].compress_size))
        jobs = (delayed(_unpack)(path, members[name], views[name]) for name in reversed(order))
        done = Parallel(n_jobs=-1 if X.size > 1e6 else 1, require="sharedmem", return_as="generator_unordered")(jobs)
        for _ in track(done, f"Reading {path.name}", total=len(blocks)):
            pass
    return Rows(X, blocks, labels=labels)


def _label_array(headers: dict[str, _Header], label: str | None) -> str | None:
    if label is not None and label not in headers:
        raise ValueError(f"it has no array {label!r}{suggestion(label, headers)}; it holds {listing(headers)}")
    named = [name for usual in LABEL_HEADERS for name in headers if name_key(name) == usual]
    return label or next(iter(named), None)


def _blocks(headers: dict[str, _Header]) -> tuple[dict[str, int], int]:
    """The width of each array of features, and the number of rows."""
    numeric = {name: h for name, h in headers.items() if h.dtype.kind in "buif" and h.shape}
    if not numeric:
        raise ValueError("it holds no array of numbers; save it with np.savez(file, features=X, labels=y)")
    widest = max(numeric, key=lambda name: numeric[name].width)
    count = numeric[widest].shape[0]
    for name, header in numeric.items():
        if len(header.shape) > 1 and header.shape[0] != count:
            raise ValueError(
                f"{name!r} has {header.shape[0]:,} rows but {widest!r} has {count:,}; "
                "every array but the labels is a block of features, with a row for each example"
            )
    aside = ID_HEADERS | set(LABEL_HEADERS)
    blocks = {
        name: header.width
        for name, header in numeric.items()
        if header.shape[0] == count and (len(header.shape) > 1 or name_key(name) not in aside)
    }
    if unused := [name for name in headers if name not in blocks]:
        note(f"not used as features: {listing(unused)}")
    return blocks, count


def _unpack(path: Path, member: zipfile.ZipInfo, into: np.ndarray) -> None:
    where = f"array {member.filename.removesuffix('.npy')!r}, "
    with zipfile.ZipFile(path) as archive, archive.open(member) as file, np.errstate(over="ignore"):
        header = _read_header(file)
        if header.fortran_order:
            into[:] = np.ndarray(header.shape, header.dtype, file.read(), order="F").reshape(into.shape)
            require_finite(into, 0, where)
            return
        for chunk in chunks(*into.shape):
            part = into[chunk]
            data = file.read(part.size * header.dtype.itemsize)
            if len(data) < part.size * header.dtype.itemsize:
                raise EOFError("it ends early")
            part[:] = np.frombuffer(data, header.dtype).reshape(part.shape)
            if header.dtype.kind == "f":
                require_finite(part, chunk.start, where)


def _read_header(file: IO[bytes]) -> _Header:
    try:
        read = npy.read_array_header_1_0 if npy.read_magic(file) == (1, 0) else npy.read_array_header_2_0
        return _Header(*read(file))
    except (ValueError, TokenError) as error:
        raise EOFError("it has no array header") from error


def _refuse_objects(header: _Header, what: str) -> None:
    if header.dtype.hasobject:
        raise ValueError(
            f"{what} holds pickled Python objects, which could run code when read; "
            "save names as np.asarray(labels, dtype=str) and features as numbers"
        )


@contextmanager
def _whole() -> Iterator[None]:
    try:
        yield
    except (zipfile.BadZipFile, zlib.error, lzma.LZMAError, EOFError) as error:
        raise ValueError(f"this is not a whole NumPy file ({error}); save or download it again") from error
