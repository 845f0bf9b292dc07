"""Features on disk, found by the content of the photo and by everything that went into computing them."""

from __future__ import annotations

import hashlib
import os
import shutil
import zlib
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from zsl.data.cache import cache_folder
from zsl.data.writing import atomic_path
from zsl.images import ImageLike, read_image

MAX_BYTES = 5_000_000_000
_EDITION = 1  # raise it with any change to how a feature is computed


def fingerprint(photo: ImageLike) -> str:
    """A digest of the file's bytes, or of the pixels of an image in memory."""
    if isinstance(photo, str | os.PathLike):
        with suppress(OSError), Path(photo).open("rb") as file:  # read_image words the error
            return hashlib.file_digest(file, "sha256").hexdigest()[:32]
    return digest(np.asarray(read_image(photo)))


def digest(*parts: object) -> str:
    """A digest of arrays and plain values."""
    total = hashlib.sha256()
    for part in parts:
        total.update(
            repr(part.shape).encode() + part.tobytes() if isinstance(part, np.ndarray) else repr(part).encode()
        )
    return total.hexdigest()[:32]


@dataclass(frozen=True)
class Store:
    """float32 vectors under keys, for one recipe. What cannot be read or written is computed again."""

    folder: Path | None  # None keeps nothing

    @classmethod
    def open(cls, enabled: bool, *recipe: object) -> Store:
        if not enabled:
            return cls(None)
        root = cache_folder() / "features"
        folder = root / digest(_EDITION, *recipe)
        with suppress(OSError):
            if not folder.is_dir():
                root.mkdir(mode=0o700, parents=True, exist_ok=True)  # features tell what the photos show
                _trim(root)
                folder.mkdir()
            os.utime(folder)
        return cls(folder)

    def get(self, key: str) -> np.ndarray | None:
        if self.folder is not None:
            with suppress(OSError, zlib.error):
                return np.frombuffer(zlib.decompress((self.folder / key).read_bytes()), "<f4")
        return None

    def put(self, key: str, vector: np.ndarray) -> None:
        if self.folder is not None:
            with suppress(OSError, ValueError), atomic_path(self.folder / key) as draft:
                draft.write_bytes(zlib.compress(vector.astype("<f4").tobytes(), 1))


def _trim(root: Path) -> None:
    """Remove the recipes that were used longest ago, down to `MAX_BYTES`."""
    kept = 0
    for folder in sorted(root.glob("[0-9a-f]" * 32), key=lambda path: path.stat().st_mtime, reverse=True):
        if kept > MAX_BYTES:
            shutil.rmtree(folder, ignore_errors=True)
        else:
            with os.scandir(folder) as entries:
                kept += sum(entry.stat().st_size for entry in entries)
