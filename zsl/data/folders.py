"""What a data folder holds: a benchmark, a feature file, or a folder of photos for each class."""

from __future__ import annotations

from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

import numpy as np

from zsl.images import class_folders, image_files
from zsl.notes import note
from zsl.table import AttributeTable
from zsl.table.benchmarks import SPLITS, first_file, read_matlab, read_names, read_splits_table
from zsl.table.names import Name, listing, nearest, positions
from zsl.table.reading import find_table_file, sheets_in
from zsl.table.sheets import reading

from .files import USUAL_STEMS, feature_files, read_labelled
from .rows import Rows

_AWA2_FEATURES = ("Features/ResNet101/AwA2-features.txt", "AwA2-features.txt")
_ARCHIVE_ROOTS = ("Animals_with_Attributes2", "CUB_200_2011")
_PHOTO_ROOTS = ("JPEGImages", "images", "photos")


@dataclass(frozen=True, eq=False)
class Source:
    """Labelled rows, with the split that came with them."""

    rows: Rows
    unseen: tuple[Name, ...] | None = None
    splits: dict[str, np.ndarray] = field(default_factory=dict)  # row indices, under `Dataset`'s field names


def data_root(folder: Path) -> Path:
    """The folder itself, or the benchmark that was unpacked into it."""
    return next((folder / name for name in _ARCHIVE_ROOTS if (folder / name).is_dir()), folder)


def table_beside(data: Path) -> Path:
    """The attribute table in a data folder, or beside a feature file."""
    folder = data if data.is_dir() else data.parent
    found = find_table_file(folder)
    if found is None and data.is_dir():
        if benchmarks := sorted(
            str(path.parent) for depth in ("*", "*/*", "*/*/*") for path in folder.glob(f"{depth}/{SPLITS}")
        ):
            raise ValueError(f"{data} holds benchmarks in its subfolders; give one of {listing(benchmarks)}")
        sheets = sheets_in(folder)
        if len(sheets) == 1 and (_feature_files(folder, sheets) or image_files(folder)):
            found = sheets[0]
    if found is None or found == data:
        raise ValueError(
            f"{data}: no attribute table was found; name one with --attributes, or add {folder / 'attributes.csv'}"
        )
    return found


def read_folder(folder: Path, table: AttributeTable, label: Any, others: list[Path]) -> Source:
    """The folder's rows. `others` are files that are known not to be its features."""
    if (folder / SPLITS).is_file():
        return _read_xlsa(folder)
    test_classes = first_file(folder, ["testclasses.txt", "unseen.txt"])
    unseen = None
    if test_classes:
        with reading(test_classes):
            unseen = tuple(table.classes[row] for row in table.index(read_names(test_classes)))
    if features := first_file(folder, _AWA2_FEATURES):
        rows = read_labelled(features, features.with_name("AwA2-labels.txt"))
        return Source(_numbered_from_one(rows, read_names(folder / "classes.txt"), features), unseen)

    files = _feature_files(folder, others)
    usual = [path for path in files if path.stem.casefold() in USUAL_STEMS]
    if len(usual) != 1 and not (len(files) == 1 and files[0].suffix in (".npz", ".npy")) and image_files(folder):
        return Source(read_photos(folder, table), unseen)
    if len(usual or files) != 1:
        found = f"several feature files, {listing(path.name for path in files)}" if files else "no features"
        raise ValueError(f"{folder} holds {found}; give one feature file, or a folder of photos for each class")
    return Source(read_labelled((usual or files)[0], label, table.classes), unseen)


def photo_root(folder: Path) -> Path:
    """Where the class folders stand: in the folder, or in its ``images`` folder as in the benchmarks."""
    inner = (folder / name for name in _PHOTO_ROOTS if (folder / name).is_dir())
    return next((path for path in inner if any(entry.is_dir() for entry in path.iterdir())), folder)


def read_photos(folder: Path, table: AttributeTable) -> Rows:
    """The path of each photo, labelled by its folder."""
    folders = class_folders(photo_root(folder))
    known = positions(folders, table.classes) >= 0
    for (name, photos), described in zip(folders.items(), known, strict=True):
        if not photos and not described and (meant := nearest(name, table.classes, cutoff=0.8)) is not None:
            note(f"the empty folder {name!r} matches no class of the table; did you mean {meant!r}?")
    labels = np.array([name for name, photos in folders.items() for _ in photos], dtype=object)
    if len(labels) == 0:
        raise ValueError(f"{folder} holds no photos; put each class's photos in a folder named after it")
    return Rows(np.array([str(path) for photos in folders.values() for path in photos], dtype=object), labels=labels)


def _feature_files(folder: Path, others: list[Path]) -> list[Path]:
    excluded = {path.resolve() for path in [*others, find_table_file(folder)] if path}
    return [path for path in feature_files(folder) if path.resolve() not in excluded]


def _numbered_from_one(rows: Rows, classes: Any, path: Path) -> Rows:
    """The benchmarks are the one place where a label is a position."""
    numbers = np.asarray(rows.labels, dtype=float).astype(np.intp)
    if numbers.min() < 1 or numbers.max() > len(classes):
        raise ValueError(
            f"{path}: the labels run from {numbers.min()} to {numbers.max()}, but should number the "
            f"classes from 1 to {len(classes)}"
        )
    return replace(rows, labels=np.asarray(classes)[numbers - 1])


def _read_xlsa(folder: Path) -> Source:
    splits_file, features = folder / SPLITS, folder / "res101.mat"
    if not features.is_file():
        raise ValueError(f"{folder} has {SPLITS} but not res101.mat, the features; `zsl fetch xlsa17` gets both")
    rows = _numbered_from_one(read_labelled(features), read_splits_table(splits_file).classes, features)
    with reading(splits_file):
        stored = read_matlab(splits_file, ["trainval_loc", "val_loc", "test_seen_loc", "test_unseen_loc"])
        at = {name: stored[name].ravel().astype(np.intp) - 1 for name in stored if name.endswith("_loc")}
        if missing := {"trainval_loc", "test_unseen_loc"} - at.keys():
            raise ValueError(f"it lacks {listing(sorted(missing))}, which xlsa17's files have")
        for name, indices in at.items():
            if len(indices) and not 0 <= indices.min() <= indices.max() < len(rows.X):
                raise ValueError(
                    f"{name} does not fit the {len(rows.X):,} rows of res101.mat; use the files of one benchmark"
                )
    test_seen, test_unseen = at.get("test_seen_loc", np.empty(0, np.intp)), at["test_unseen_loc"]
    unseen = np.unique(rows.labels[test_unseen])
    train = np.setdiff1d(at["trainval_loc"], test_seen)
    train = train[~np.isin(rows.labels[train], unseen)]
    splits = {"train": train, "test_seen": np.sort(test_seen), "test_unseen": np.sort(test_unseen)}
    if "val_loc" in at:  # in some releases it overlaps the test rows
        splits["validation"] = np.intersect1d(at["val_loc"], train)
    return Source(rows, tuple(unseen.tolist()), splits)
