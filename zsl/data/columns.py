"""Sorting the columns of a frame into features, the label and the rest."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np
import pandas as pd

from zsl.notes import note
from zsl.table.cells import ANSWERS
from zsl.table.names import Name, listing, name_key, positions, spelling, suggestion
from zsl.table.numbers import UNKNOWN, read_numbers

from .rows import BLOCK, Rows, allocate, column_order

LABEL_HEADERS = ("labels", "label", "class", "class name", "target", "y", "classes")
ID_HEADERS = frozenset(
    {
        "",
        "unnamed: 0",
        "id",
        "ids",
        "index",
        "row",
        "file",
        "filename",
        "path",
        "image",
        "timestamp",
    }
)


def labelled_rows(frame: pd.DataFrame, label: str | None, classes: Sequence[Name] = ()) -> Rows:
    """The label column, and every column of numbers as a feature. `classes` help to find the label."""
    header = _header(frame)
    at = _label_column(frame, header, label, classes)
    others = [column for column in range(len(header)) if column != at]
    numeric = _is_numeric(frame)
    features = [c for c in others if not _identifies(header[c], frame, c) and (numeric[c] or _holds_numbers(frame, c))]
    if not features:
        raise ValueError("it has no column of numbers; features are numbers, a column each")
    if unused := [header[column] or "(unnamed)" for column in sorted(set(others) - set(features))]:
        note(f"not used as features, being text, ids or labels: {listing(unused)}")
    names = tuple(header[column] for column in features)
    if len(set(names)) < len(names):
        twice = next(name for name in names if names.count(name) > 1)
        raise ValueError(f"the column {twice!r} appears twice; remove or rename one")
    labels = None if at is None else frame.iloc[:, at]
    if labels is not None and labels.isna().any():
        raise ValueError(f"{_place(frame, labels.isna().argmax())} has no label; give it one or remove it")
    return Rows(_matrix(frame, header, features), {BLOCK: len(names)}, names, labels)


def wanted_rows(frame: pd.DataFrame, wanted: Sequence[str]) -> Rows:
    """The columns that a model was trained on, in that order."""
    header = _header(frame)
    features = column_order(wanted, header).tolist()
    spare = sorted(set(range(len(header))) - set(features))
    keys = {column: name_key(header[column]) for column in spare}
    ids = [column for column, key in keys.items() if key in ID_HEADERS | {"name"} or key.endswith(" id")]
    names = frame.iloc[:, ids[0]].astype(object).fillna("").map(str).tolist() if ids else None
    return Rows(_matrix(frame, header, features), {BLOCK: len(wanted)}, tuple(wanted), names=names)


def _header(frame: pd.DataFrame) -> list[str]:
    return [str(spelling(name)) for name in frame.columns]


def _label_column(frame: pd.DataFrame, header: list[str], label: str | None, classes: Sequence[Name]) -> int | None:
    if label is not None:
        at = header.index(label) if label in header else int(positions([label], header)[0])
        if at < 0:
            raise ValueError(
                f"it has no column {label!r}{suggestion(label, header)}; --label takes one of {listing(header)}"
            )
        return at
    is_axis = positions(["z"], header)[0] >= 0  # beside z, y is a measurement
    usual = [name for name in LABEL_HEADERS if not (name == "y" and is_axis)]
    named = [at for at in positions(usual, header).tolist() if at >= 0]
    worded = np.flatnonzero(~_is_numeric(frame)).tolist()
    for at in dict.fromkeys(named + worded):
        distinct = frame.iloc[:, at].dropna().unique()[:100]
        if (positions(distinct, classes) >= 0).sum() > len(distinct) / 2:
            return at
    return next((at for at in named if name_key(header[at]) != "y"), None)


def _identifies(name: str, frame: pd.DataFrame, at: int) -> bool:
    """Row numbers, ids and a second label would give the class away."""
    key = name_key(name)
    if key in ("", "id") or key.endswith(" id") or (key in LABEL_HEADERS and key != "y"):
        return True
    return key in ID_HEADERS and frame.iloc[:, at].is_unique


def _is_numeric(frame: pd.DataFrame) -> np.ndarray:
    return np.array([dtype.kind in "buif" for dtype in frame.dtypes], dtype=bool)


def _holds_numbers(frame: pd.DataFrame, at: int) -> bool:
    """Whether a column of text is mostly numbers, and its other cells therefore mistakes."""
    filled = frame.iloc[:, at].dropna().head(1000)
    filled = filled[[name_key(cell) not in UNKNOWN for cell in filled]]
    return len(filled) == 0 or np.isnan(_numbers(filled, frame)).mean() < 0.5


def _numbers(cells: pd.Series, frame: pd.DataFrame) -> np.ndarray:
    """The numbers in a column of text, with yes and no as 1 and 0."""
    codes, distinct = pd.factorize(cells, use_na_sentinel=False)
    texts = [str(spelling(cell)) for cell in distinct]
    numbers = read_numbers([*texts, *frame.attrs.get("samples", ())], frame.attrs.get("decimal"))[: len(texts)]
    answers = np.array([ANSWERS.get(text.casefold(), np.nan) for text in texts])
    return (answers if np.isnan(numbers).all() else numbers)[codes]


def _matrix(frame: pd.DataFrame, header: list[str], features: list[int]) -> np.ndarray:
    X = allocate(len(frame), len(features))
    numeric = _is_numeric(frame)[features]
    with np.errstate(over="ignore"):
        if numeric.all():
            run = slice(features[0], features[-1] + 1)  # a slice, unlike a list, copies nothing
            chosen = frame.iloc[:, run if features == [*range(run.start, run.stop)] else features]
            X[:] = chosen.to_numpy(dtype=np.float32)
        else:
            for to, at in enumerate(features):
                cells = frame.iloc[:, at]
                X[:, to] = cells.to_numpy(dtype=float, na_value=np.nan) if numeric[to] else _numbers(cells, frame)
    if not np.isfinite(X).all():
        row, column = np.argwhere(~np.isfinite(X))[0]
        cell = spelling(frame.iat[row, features[column]])
        what = "is empty (NaN)" if cell == "" else f"holds {cell!r}, which is not a finite number"
        raise ValueError(
            f"{_place(frame, row)}, column {header[features[column]]!r} {what}; fill it in or remove the row"
        )
    return X


def _place(frame: pd.DataFrame, row: int | np.integer) -> str:
    return f"line {frame.index[row]}" if frame.index.name == "line" else f"row {row + 1}"
