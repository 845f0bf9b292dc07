"""Saving and loading."""

from __future__ import annotations

import os
from pathlib import Path
from typing import Any

from graphs.atomic import atomic_path
from graphs.storage.archive import Damaged, read_archive, write_archive
from graphs.storage.catalogue import NETWORKS, Catalogue
from graphs.storage.decoding import Decoder
from graphs.storage.encoding import Encoder
from graphs.storage.foreign import dump_foreign
from graphs.storage.trust import Trust, Trusted

_MALFORMED = (LookupError, TypeError, AttributeError, ArithmeticError, RecursionError, AssertionError)


def save(network: Any, path: str | os.PathLike[str], *, catalogue: Catalogue = NETWORKS) -> None:
    """Write a network with its fitted models, or a list or dict of them. Bound rows are not written.

    An earlier file at ``path`` stays whole until the new one is complete.
    """
    if isinstance(network, str | os.PathLike):
        raise ValueError("the model comes first and the file second: save(model, path)")
    with atomic_path(path) as draft:
        encoder = Encoder(catalogue)
        described = {"root": encoder.encode(network), "objects": encoder.objects}
        estimators = dump_foreign(encoder.foreign, catalogue) if encoder.foreign else b""
        write_archive(draft, described, encoder.arrays, estimators)


def load(path: str | os.PathLike[str], *, trusted: Trusted = (), catalogue: Catalogue = NETWORKS) -> Any:
    """Read what :func:`save` wrote. ``trusted`` names your own classes that it holds, such as a CPD."""
    path, trust = Path(path).expanduser(), Trust(trusted)
    if not path.is_file():
        raise ValueError(f"{path}: {'a folder, not a' if path.is_dir() else 'no such'} model file")
    try:
        return Decoder(read_archive(path), catalogue, trust).root()
    except _MALFORMED as error:
        raise ValueError(f"{path}: {Damaged(repr(error))}") from error
    except ValueError as error:
        raise ValueError(f"{path}: {error}") from error
