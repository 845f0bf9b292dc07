"""Downloading the public data sets."""

from __future__ import annotations

import logging
import os
import tarfile
import tempfile
import zipfile
import zlib
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import count
from pathlib import Path

import pooch

from zsl.notes import note
from zsl.progress import track
from zsl.table.names import listing, name_key, suggestion

from .cache import cache_folder


@dataclass(frozen=True)
class Release:
    archives: dict[str, str | None]  # each zip file's address, and its checksum where one is published
    folder: str  # the data's folder, once all is unpacked
    credit: str
    inner: str | None = None  # a tar file inside the zip file


RELEASES = {
    "awa2": Release(
        {
            "https://cvml.ista.ac.at/AwA2/AwA2-base.zip": "md5:27998437f72823d8ac314257682b57ca",
            "https://cvml.ista.ac.at/AwA2/AwA2-features.zip": "md5:b1735c7b8a9044b1d51903b4c9e9fcd5",
        },
        "Animals_with_Attributes2",
        "Xian, Lampert, Schiele and Akata",
    ),
    "xlsa17": Release(
        {"https://datasets.d2.mpi-inf.mpg.de/xian/xlsa17.zip": None},
        "xlsa17/data",
        "Xian, Lampert, Schiele and Akata",
    ),
    "caltech101": Release(
        {
            "https://data.caltech.edu/records/mzrjq-6wc02/files/caltech-101.zip": (
                "md5:3138e1922a9193bfa496528edbbc45d0"
            )
        },
        "101_ObjectCategories",
        "Fei-Fei, Fergus and Perona",
        inner="caltech-101/101_ObjectCategories.tar.gz",
    ),
}


def fetch(name: str, *, to: str | os.PathLike[str] | None = None, mirror: str | None = None) -> Path:
    """The folder of ``awa2``, ``xlsa17`` or ``caltech101``, downloaded unless it is there already.

    It is kept under `to`, by default in the cache, and appears only once it is verified and whole. `mirror` is
    an address under which the archives stand by their file names.
    """
    key = name_key(name).replace(" ", "")
    if key not in RELEASES:
        raise ValueError(f"there is no data set {name!r}{suggestion(name, RELEASES)}; choose from {listing(RELEASES)}")
    release, root = RELEASES[key], cache_folder() / "data" if to is None else Path(to).expanduser()
    if (root / key).is_dir():
        return root / key
    root.mkdir(parents=True, exist_ok=True)
    archives = [_download(address, checksum, root, mirror) for address, checksum in release.archives.items()]
    with tempfile.TemporaryDirectory(dir=root, prefix=".unpacking-") as scratch:
        _unpack(release, archives, Path(scratch))
        if not (root / key).is_dir():  # another process may have been quicker
            (Path(scratch) / release.folder).rename(root / key)
    for archive in archives:
        archive.unlink(missing_ok=True)
    note(f"{key} is by {release.credit}; cite them if you publish with it")
    return root / key


def _download(address: str, checksum: str | None, root: Path, mirror: str | None) -> Path:
    file = address.rpartition("/")[2]
    address = f"{mirror.rstrip('/')}/{file}" if mirror else address
    if checksum is None:
        note(f"no checksum is published for {file}, so only the checksums inside it are verified")
    logger = pooch.get_logger()
    level = logger.level
    logger.setLevel(logging.WARNING)  # it would advise the user on pooch's own arguments
    try:
        downloader = pooch.HTTPDownloader(progressbar=_Bar(file), chunk_size=_Bar.STEP, timeout=60)
        return Path(pooch.retrieve(address, checksum, f".{file}", root, downloader=downloader))
    except OSError as error:
        status = getattr(getattr(error, "response", None), "status_code", None)
        cause = f"status {status}" if status else error.strerror or type(error).__name__
        raise ValueError(f"cannot download {address} ({cause}); try again, or give a --mirror") from error
    except ValueError as error:
        raise ValueError(f"{address} does not have the published checksum; try again, or give a --mirror") from error
    finally:
        logger.setLevel(level)


def _unpack(release: Release, archives: list[Path], into: Path) -> None:
    try:
        for archive in archives:
            with zipfile.ZipFile(archive) as opened:
                for member in track(opened.infolist(), f"Unpacking {archive.name.lstrip('.')}"):
                    opened.extract(member, into)
        if release.inner:
            with tarfile.open(into / release.inner) as inner:
                inner.extractall(into, filter="data")
        if not (into / release.folder).is_dir():
            raise FileNotFoundError(f"it has no {release.folder}")
    except (zipfile.BadZipFile, tarfile.TarError, zlib.error, EOFError, FileNotFoundError) as error:
        archive.unlink()  # or the next try would take it from the cache
        raise ValueError(f"{archive.name.lstrip('.')} is damaged ({error}); try again, or give a --mirror") from error


class _Bar:
    """The progress bar that pooch expects, shown through `track`."""

    STEP = 1 << 18

    def __init__(self, file: str) -> None:
        self.description, self.total = f"Downloading {file}", 0
        self.steps: Iterator[int] | None = None

    def update(self, size: int) -> None:
        self.steps = self.steps or track(count(), self.description, self.total // self.STEP or None)
        next(self.steps)

    def reset(self) -> None:
        pass

    def close(self) -> None:
        self.steps = None
