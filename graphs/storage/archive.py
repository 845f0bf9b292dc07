"""The container: a zip file of ``model.json``, ``arrays.bin`` and, for other libraries' estimators, a skops file."""

from __future__ import annotations

import json
import zipfile
import zlib
from collections.abc import Sequence
from dataclasses import dataclass
from importlib.metadata import version
from pathlib import Path
from typing import Any

import numpy as np
import psutil

FORMAT = "zsl-graphs"
VERSION = 1
MAX_BYTES = 32 * 10**9  # unpacked, in all
MAX_MANIFEST_BYTES = 200 * 10**6
ALIGNMENT = 64  # bytes: each array starts on a cache line

_MANIFEST, _ARRAYS, _ESTIMATORS = "model.json", "arrays.bin", "estimators.skops"
_CHUNK = 1 << 20
_DAMAGE = (zipfile.BadZipFile, zlib.error, EOFError, NotImplementedError, RuntimeError, OSError, UnicodeError)


class Damaged(ValueError):
    """The file is ours, but is not as it was written."""

    def __init__(self, cause: object) -> None:
        super().__init__(f"the model file is damaged or cut short ({cause}); copy it again, or save the model again")


@dataclass(frozen=True, eq=False)
class Contents:
    manifest: dict[str, Any]
    arrays: np.ndarray  # bytes
    estimators: bytes


def write_archive(path: Path, described: dict[str, Any], arrays: Sequence[np.ndarray], estimators: bytes) -> None:
    """Each of ``arrays`` is written in C order, then padded to ``ALIGNMENT``."""
    manifest = {"format": FORMAT, "version": VERSION, "written_by": version(FORMAT), **described}
    text = json.dumps(manifest, allow_nan=False, separators=(",", ":")).encode()
    check_size(len(text), MAX_MANIFEST_BYTES, "the model's description")
    check_size(len(text) + len(estimators) + sum(padded(array.nbytes) for array in arrays), MAX_BYTES, "the model")
    with zipfile.ZipFile(path, "w") as archive:  # a bare ZipInfo has a fixed date, so equal models give equal files
        archive.writestr(zipfile.ZipInfo(_MANIFEST), text, zipfile.ZIP_DEFLATED)
        with archive.open(zipfile.ZipInfo(_ARRAYS), "w", force_zip64=True) as member:
            for array in arrays:
                member.write(np.ascontiguousarray(array).reshape(-1).view(np.uint8).data)
                member.write(bytes(padded(array.nbytes) - array.nbytes))
        if estimators:
            archive.writestr(zipfile.ZipInfo(_ESTIMATORS), estimators, zipfile.ZIP_DEFLATED, compresslevel=1)


def read_archive(path: Path) -> Contents:
    """The members, with their checksums verified. Sizes are checked before anything is unpacked."""
    with path.open("rb") as file:
        start = file.read(1)
        if not zipfile.is_zipfile(file):
            raise Damaged("its end is missing") if is_model_file(path) else _foreign(start)
        try:
            with zipfile.ZipFile(file) as archive:
                sizes = {member.filename: member.file_size for member in archive.infolist()}
                check_size(sum(sizes.values()), MAX_BYTES, "the file, unpacked,")
                if _MANIFEST not in sizes:
                    raise _foreign(start)
                check_size(sizes[_MANIFEST], MAX_MANIFEST_BYTES, "the model's description")
                manifest = _checked_manifest(_unpacked(archive, _MANIFEST).tobytes())
                check_memory(sum(sizes.values()))
                estimators = _unpacked(archive, _ESTIMATORS).tobytes() if _ESTIMATORS in sizes else b""
                return Contents(manifest, _unpacked(archive, _ARRAYS), estimators)
        except (*_DAMAGE, KeyError) as error:
            raise Damaged(error) from error


def is_model_file(path: Path) -> bool:
    """Whether the file starts as ours do, with the 30 bytes of a member's header and then the manifest's name."""
    with path.open("rb") as file:
        return file.read(30 + len(_MANIFEST))[30:] == _MANIFEST.encode()


def padded(size: int) -> int:
    return -(-size // ALIGNMENT) * ALIGNMENT


def check_size(size: int, limit: int, what: str) -> None:
    if size > limit:
        raise ValueError(f"{what} takes {size / 1e9:,.2f} GB, which is past the limit of {limit / 1e9:g} GB")


def check_memory(size: int) -> None:
    if size > (free := psutil.virtual_memory().available):
        raise ValueError(
            f"the model needs {size / 1e9:,.1f} GB of memory and {free / 1e9:.1f} GB is free; close other programs, "
            "or fit it on fewer rows"
        )


def _unpacked(archive: zipfile.ZipFile, name: str) -> np.ndarray:
    """A chunk at a time, so that a member never takes more memory than it declares."""
    member = archive.getinfo(name)
    if member.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):  # the others cannot stop at a size
        raise Damaged(f"{name} was compressed again by another program")
    room = np.empty(member.file_size + ALIGNMENT, np.uint8)
    data = room[-room.ctypes.data % ALIGNMENT :][: member.file_size]
    with archive.open(member) as file:
        for start in range(0, len(data), _CHUNK):
            part = data[start : start + _CHUNK]
            if file.readinto(part.data) < len(part):  # type: ignore[attr-defined]
                raise EOFError(f"{name} ends early")
    return data


def _checked_manifest(text: bytes) -> dict[str, Any]:
    try:
        manifest = json.loads(text)
    except ValueError:
        raise _foreign(b"") from None
    if not isinstance(manifest, dict) or manifest.get("format") != FORMAT:
        raise _foreign(b"")
    found = manifest.get("version")
    if not isinstance(found, int) or found < 1:
        raise Damaged("it has no format version")
    if found > VERSION:
        raise ValueError(
            f"the file has format version {found}, from a newer release, and this one reads up to version "
            f"{VERSION}; upgrade with pip install --upgrade {FORMAT}"
        )
    return manifest


def _foreign(start: bytes) -> ValueError:
    kind = "; it is a pickle, which could run code and is never loaded" if start == b"\x80" else ""
    return ValueError(f"this is not a {FORMAT} model file{kind}; give a file that `zsl fit` or save() wrote")
