"""Labelled rows or photos, joined to an attribute table and split into seen and unseen classes."""

from __future__ import annotations

import os
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np

from zsl.notes import note
from zsl.table import AttributeTable
from zsl.table.benchmarks import read_names
from zsl.table.names import Name, listing, positions
from zsl.table.sheets import reading

from .files import inner_label, read_labelled
from .folders import Source, data_root, read_folder, table_beside
from .rows import Rows, allocate, lined_up


@dataclass(frozen=True, eq=False, repr=False)
class Dataset:
    """Everything that a run needs. The row indices are None unless the data fixes the test rows."""

    X: np.ndarray  # (rows, columns) float32 with the blocks side by side, or (rows,) paths of photos
    y: np.ndarray  # (rows,) class names, as the table spells them
    table: AttributeTable
    blocks: dict[str, int]  # each block's number of columns; empty for photos, see the extractor's `blocks_`
    columns: tuple[str, ...] | None = None  # where the file names them
    unseen: tuple[Name, ...] = ()  # in the table's order; they may or may not have rows
    train: np.ndarray | None = None  # never a test row, nor a row of an unseen class
    validation: np.ndarray | None = None  # the rows of `train` in a benchmark's validation classes
    test_seen: np.ndarray | None = None
    test_unseen: np.ndarray | None = None
    extractor: Any = None  # for photos, an unfitted transformer from paths to features

    def __repr__(self) -> str:
        rows = f"{len(self.X):,} photos" if self.X.ndim == 1 else f"{len(self.X):,} rows × {self.X.shape[1]:,} columns"
        return f"Dataset({rows}, {len(self.table.classes)} classes, {len(self.unseen)} unseen)"


def load_dataset(
    path: Any,
    *,
    attributes: Any = None,
    label: Any = None,
    test: Any = None,
    unseen: str | Iterable[Name] | None = None,
    features: str | Sequence[str] | None = None,
    backbone: str | None = None,
) -> Dataset:
    """Read a benchmark's folder, a folder of photos, a feature file, a DataFrame or an array.

    attributes: the table or its file, if it is not with the data.
    label: the column or array that holds the labels, a file of labels, or the labels themselves.
    test: separate test rows in the same form, or a pair of rows and labels.
    unseen: class names, ``"a,b,c"``, or a file of names. By default the data's own split, or else the
        table's classes that have no training rows.
    features, backbone: for photos, some of the paper's feature types (by default all six), or a pretrained
        network by hub name or folder.
    """
    data, test, attributes = _as_path(path), _as_path(test), _as_path(attributes)
    if attributes is None:
        if not isinstance(data, Path):
            raise ValueError("rows in memory need their attribute table: pass attributes=")
        attributes = table_beside(data)
    table = AttributeTable.read(attributes) if isinstance(attributes, Path) else AttributeTable(attributes)
    chosen = None if unseen is None else _named_classes(unseen, table)
    others = [each for each in (attributes, test) if isinstance(each, Path)]

    source = _read(data, label, table, others)
    rows, splits = source.rows, source.splits
    if chosen is None and source.unseen is not None:
        chosen = table.index(source.unseen)
    elif splits and chosen is not None and set(chosen) != set(table.index(source.unseen)):
        note("with other unseen classes than the benchmark's, its official split of the rows is not used")
        splits = {}
    if chosen is None:
        chosen = np.setdiff1d(np.arange(len(table.classes)), rows.labels)
    if test is not None:
        if isinstance(test, Path) and isinstance(data, Path) and test.samefile(data):
            raise ValueError(f"{test} is the training data; give --test other rows, or leave it out")
        test_rows, test_label = test if isinstance(test, tuple) else (test, inner_label(label))
        held_out = _read(_as_path(test_rows), test_label, table, others).rows
        splits = _splits(rows.labels, held_out.labels, chosen, table)
        rows = _stacked(rows, held_out, test)

    extractor = None
    if rows.are_photos:
        from zsl.features import photo_extractor

        extractor = photo_extractor(features, backbone)
    elif features or backbone:
        raise ValueError("--features and --backbone are for photos, and this data holds features already")
    names = tuple(table.classes[row] for row in np.unique(chosen))
    y = np.asarray(table.classes)[rows.labels]
    return Dataset(rows.X, y, table, rows.blocks, rows.columns, names, extractor=extractor, **splits)


def _as_path(source: Any) -> Any:
    if not isinstance(source, str | os.PathLike):
        return source
    path = Path(source).expanduser()
    with reading(path):
        return data_root(path)


def _read(data: Any, label: Any, table: AttributeTable, others: list[Path]) -> Source:
    """The rows, with each label turned into its row of the table."""
    if isinstance(data, Path) and data.is_dir():
        source = read_folder(data, table, label, others)
    else:
        source = Source(read_labelled(data, label, table.classes))
    with reading(data):
        return replace(source, rows=replace(source.rows, labels=table.index(source.rows.labels)))


def _named_classes(unseen: str | Iterable[Name], table: AttributeTable) -> np.ndarray:
    names: list[Any] = [unseen] if isinstance(unseen, str | int | os.PathLike) else list(unseen)
    if len(names) == 1 and positions(names, table.classes)[0] < 0:
        text = str(names[0])
        is_file = text.endswith(".txt") and Path(text).is_file()
        names = read_names(Path(text)) if is_file else [name for name in text.split(",") if name.strip()]
    return table.index(names)


def _splits(
    training: np.ndarray, testing: np.ndarray, unseen: np.ndarray, table: AttributeTable
) -> dict[str, np.ndarray]:
    """Row indices for a training file followed by a test file."""
    train = np.flatnonzero(~np.isin(training, unseen))
    is_seen, is_unseen = np.isin(testing, training[train]), np.isin(testing, unseen)
    if neither := [table.classes[row] for row in np.unique(testing[~is_seen & ~is_unseen])]:
        note(f"the test rows of {listing(neither)} are left out: these are neither trained on nor unseen")
    first = len(training)
    return {
        "train": train,
        "test_seen": first + np.flatnonzero(is_seen),
        "test_unseen": first + np.flatnonzero(is_unseen),
    }


def _stacked(rows: Rows, held_out: Rows, test: Any) -> Rows:
    with reading(test):
        if rows.are_photos != held_out.are_photos:
            raise ValueError("the training and test data must both be photos, or both be features")
        if rows.are_photos:
            X = np.concatenate([rows.X, held_out.X])
        else:
            more = lined_up(held_out, rows.blocks, rows.columns).X
            X = np.concatenate([rows.X, more], out=allocate(len(rows.X) + len(more), more.shape[1]))
    return replace(rows, X=X, labels=np.concatenate([rows.labels, held_out.labels]))
