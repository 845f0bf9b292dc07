"""One feature file or array, in any format, with its labels."""

from __future__ import annotations

import os
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from zsl.table.benchmarks import first_file, read_matlab
from zsl.table.names import Name, name_key, positions
from zsl.table.sheets import SHEETS, clean, read_sheet, read_text, reading

from .arrays import load_npy, read_npy, read_npz
from .columns import LABEL_HEADERS, labelled_rows, wanted_rows
from .delimited import read_frame
from .rows import BLOCK, Rows, as_matrix

USUAL_STEMS = ("features", "data", "train", "x")


def feature_files(folder: Path) -> list[Path]:
    """The files in a folder that may hold features."""
    return [
        path
        for path in sorted(folder.iterdir())
        if path.suffix.lower() in (".npz", ".npy", *SHEETS)
        and not (path.name.startswith((".", "~$")) or path.stem.endswith("labels") or path.stem == "y")
    ]


def read_labelled(source: Any, label: Any = None, classes: Sequence[Name] = ()) -> Rows:
    """Rows with labels. `label` names a column, an array or a file, or is the labels themselves."""
    if not isinstance(source, Path):
        return _with_labels(read_features(source, inner_label(label), classes=classes), label)
    with reading(source):
        rows = read_features(source, inner_label(label), classes=classes)
        return _with_labels(rows, _labels_beside(source) if label is None and rows.labels is None else label)


def read_features(
    source: Any,
    label: str | None = None,
    *,
    classes: Sequence[Name] = (),
    blocks: Mapping[str, int] | None = None,
    columns: Sequence[str] | None = None,
) -> Rows:
    """The rows of a file, a DataFrame or an array. `blocks` and `columns` are those of a fitted model."""
    if isinstance(source, Path):
        suffix = source.suffix.lower()
        if suffix == ".npz":
            return read_npz(source, label, blocks)
        if suffix == ".npy":
            return read_npy(source, keep_dtype=blocks is not None)
        if suffix == ".mat":
            return _read_xlsa_features(source)
        if suffix not in (*SHEETS, ".txt", ".tab", ".dat", ".data"):
            raise ValueError("this kind of file cannot be read; save features as .npz, .npy, .csv or .xlsx")
        source = read_frame(source, label)
    if not isinstance(source, pd.DataFrame):
        X = as_matrix(source)
        return Rows(X, {BLOCK: X.shape[1]})
    if len(source) == 0:
        raise ValueError("it has no rows")
    named = not isinstance(source.columns, pd.RangeIndex)
    rows = wanted_rows(source, columns) if columns and named else labelled_rows(source, label, classes)
    return rows if named else replace(rows, columns=None)


def _read_xlsa_features(path: Path) -> Rows:
    """xlsa17's features are columns × images."""
    variables = read_matlab(path, ["features", "labels"])
    if "features" not in variables:
        raise ValueError("it has no variable 'features'; MATLAB files are read as xlsa17's res101.mat")
    X = as_matrix(variables["features"].T)
    return Rows(X, {BLOCK: X.shape[1]}, labels=variables["labels"].ravel() if "labels" in variables else None)


def read_labels(path: Path) -> np.ndarray:
    """A label for each row: an ``.npy`` file, a label a line, or a sheet's label column."""
    with reading(path):
        if path.suffix.lower() == ".npy":
            return np.asarray(load_npy(path))
        if path.suffix.lower() in SHEETS and len((sheet := read_sheet(path)).header) > 1:
            at = [column for column in positions(LABEL_HEADERS, sheet.header) if column >= 0]
            if not at:
                raise ValueError("it has no column of labels; head that column 'label'")
            return np.array([cells[at[0]] for _, cells in sheet.rows], dtype=object)
        labels = [clean(line).strip('"') for line in read_text(path).strip().splitlines()]
        headed = bool(labels) and name_key(labels[0]) in LABEL_HEADERS and labels[0] not in labels[1:]
        return np.array(labels[headed:], dtype=object)


def _is_file(label: Any) -> bool:
    return isinstance(label, os.PathLike) or (
        isinstance(label, str) and Path(label).suffix.lower() in (".npy", ".txt", *SHEETS)
    )


def inner_label(label: Any) -> str | None:
    """The label, if it names something inside the file."""
    return str(label) if isinstance(label, str | int) and not _is_file(label) else None


def _labels_beside(path: Path) -> Path | None:
    """Labels named after the file, or plain ``labels.txt`` where they cannot be another file's."""
    stem = path.stem
    stems = [
        f"{stem}_labels",
        f"{stem}-labels",
        stem.replace("features", "labels"),
        stem.replace("X", "y", 1),
    ]
    alike = [other for other in feature_files(path.parent) if other.suffix == path.suffix]
    if stem.casefold() in USUAL_STEMS or len(alike) <= 1:
        stems += ["labels", "y"]
    names = [f"{name}{suffix}" for name in stems if name != stem for suffix in (".npy", ".txt", ".csv")]
    return first_file(path.parent, names)


def _with_labels(rows: Rows, label: Any) -> Rows:
    if label is not None and inner_label(label) is None:
        rows = replace(rows, labels=read_labels(Path(label).expanduser()) if _is_file(label) else label)
    if rows.labels is None:
        raise ValueError(
            "no labels were found; name their column or array with --label, "
            "or give --label a file with one label a line"
        )
    if np.size(rows.labels) != len(rows.X):
        mend = "the features look transposed" if np.size(rows.labels) == rows.X.shape[1] else "give one a row"
        raise ValueError(f"there are {len(rows.X):,} rows but {np.size(rows.labels):,} labels; {mend}")
    if len(rows.X) == 0:
        raise ValueError("it has no rows")
    return rows
