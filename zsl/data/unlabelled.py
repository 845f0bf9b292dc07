"""New rows or photos to predict."""

from __future__ import annotations

import os
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from zsl.images import SUFFIXES, image_files
from zsl.table.sheets import reading

from .files import read_features
from .rows import Rows, lined_up


def read_unlabelled(
    source: Any,
    *,
    blocks: Mapping[str, int] | None = None,
    columns: Sequence[str] | None = None,
    photos: bool | None = None,
) -> Rows:
    """A feature file, a DataFrame, an array, a photo or a folder of photos. Labels in it are ignored.

    `blocks` and `columns` are those of the training `Dataset`, and the new columns are lined up with them by
    name. `photos` says which kind of input the model takes. An ``.npy`` file stays memory-mapped.
    """
    if isinstance(source, str | os.PathLike):
        source = Path(source).expanduser()
    with reading(source):
        are_photos = isinstance(source, Path) and (source.is_dir() or source.suffix.lower() in SUFFIXES)
        if photos is not None and photos != are_photos:
            wanted = "photos: give a photo or a folder of them" if photos else "features: give a feature file"
            raise ValueError(f"the model was trained on {wanted}")
        if not are_photos:
            return lined_up(read_features(source, blocks=blocks, columns=columns), blocks, columns)
        paths = [str(path) for path in (image_files(source) if source.is_dir() else [source])]
        if not paths:
            raise ValueError("the folder holds no photos")
        return Rows(np.array(paths, dtype=object), names=paths)
