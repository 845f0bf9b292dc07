"""The table that goes with a folder of photos."""

from __future__ import annotations

from pathlib import Path

import pandas as pd

from zsl.images import class_folders, image_files
from zsl.table.reading import find_table_file, sheets_in

from .folders import photo_root


def needs_starter(path: Path) -> bool:
    """Whether this is a folder of photos with no table. An empty file, as a shell's ``>`` makes, is none."""
    if not path.is_dir():
        return False
    candidates = [find_table_file(path), *sheets_in(path)]
    return not any(file and file.stat().st_size for file in candidates) and bool(image_files(path))


def starter_table(folder: Path) -> pd.DataFrame:
    """An empty table with a row for each class's folder, for the user to fill in."""
    classes = pd.Index(class_folders(photo_root(folder)), name="class")
    return pd.DataFrame(index=classes, columns=[f"attribute {number}" for number in (1, 2, 3)], dtype=float)
