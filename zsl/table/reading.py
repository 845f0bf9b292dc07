"""An attribute table from a file or a folder."""

from __future__ import annotations

from itertools import pairwise
from pathlib import Path

import numpy as np
import pandas as pd

from zsl.notes import note

from .benchmarks import BINARY, CONTINUOUS, SPLITS, first_file, read_splits_table, read_text_files
from .cells import ANSWERS
from .frames import CLASS_HEADERS
from .names import listing, name_key, typed_names
from .sheets import SHEETS, Row, Sheet, is_comment, is_value, nameless_column, read_sheet, reading
from .table import AttributeTable

TABLE_NAMES = ("attributes", "table", "classes")
_SUMMARIES = {"total", "totals", "grand total", "sum"}


def read_table(path: Path) -> AttributeTable:
    """The table in a file, or the one that a data folder holds."""
    if path.is_dir():
        found = find_table_file(path)
        if found is None:
            raise ValueError(f"{path}: no attribute table here; add attributes.csv, or name the table's file")
        path = found
    with reading(path):
        if path.name in (BINARY, *CONTINUOUS):
            return read_text_files(path.parent)
        if path.suffix.lower() == ".mat":
            return read_splits_table(path)
        table = AttributeTable(_frame(read_sheet(path)))
    if np.isnan(table.values).any() and not (table.values == 0).any():
        note(f"no cell of {path.name} says no, and an empty cell is unknown; write 0 or no where you mean no")
    return table


def find_table_file(folder: Path) -> Path | None:
    """A sheet named ``attributes``, ``table`` or ``classes``, or else a benchmark's table."""
    sheets = sheets_in(folder)
    for name in TABLE_NAMES:
        named = [path for path in sheets if path.stem.casefold() == name]
        if len(named) > 1:
            raise ValueError(f"{folder}: {listing(p.name for p in named)} could each be the table; name one")
        if named:
            return named[0]
    return first_file(folder, [SPLITS, BINARY, *CONTINUOUS])


def sheets_in(folder: Path) -> list[Path]:
    """The folder's CSV files and workbooks, without hidden files and Excel's lock files."""
    return sorted(p for p in folder.iterdir() if p.suffix.lower() in SHEETS and not p.name.startswith((".", "~$")))


def _frame(sheet: Sheet) -> pd.DataFrame:
    header, rows = sheet.header, _without_footer([row for row in sheet.rows if not is_comment(row[1])])
    if _has_row_numbers(header, rows):
        header, rows = header[1:], [(line, cells[1:]) for line, cells in rows]
    if _is_data(header[1:]):
        raise ValueError(f"line {sheet.header_line} holds values; add a header row that names the attributes")
    for line, cells in rows:
        if not cells[0]:
            raise ValueError(f"line {line} has no class name in the first column; name it or remove it")
    for column in (at for at, name in enumerate(header) if at and not name):
        raise nameless_column(next((line for line, cells in rows if cells[column]), "below"), column)
    blank = [cells[0] for _, cells in rows if not any(cells[1:])]
    if rows and len(header) > 1 and len(blank) == len(rows):
        raise ValueError("no cell is filled in; write yes or no for each class and attribute")
    if blank and len(header) > 1:
        note(f"the table says nothing of {listing(blank)}, which will fit every example alike; describe or remove")
    classes = pd.Index(typed_names([cells[0] for _, cells in rows]), dtype=object, name=header[0])
    frame = pd.DataFrame([cells[1:] for _, cells in rows], index=classes, columns=header[1:], dtype=object)
    frame.attrs["decimal"] = sheet.decimal
    return frame


def _is_data(names: list[str]) -> bool:
    """Attributes may be numbered, but then with rising whole numbers."""
    numbered = all(map(str.isdecimal, names)) and all(int(a) < int(b) for a, b in pairwise(names))
    return any(names) and not numbered and all(is_value(name) or name in ANSWERS for name in names if name)


def _has_row_numbers(header: list[str], rows: list[Row]) -> bool:
    """Whether pandas or R saved its row numbers before the column of classes."""
    if header[0] not in ("", "Unnamed: 0") or len(header) < 3 or not all(c[0].isdigit() for _, c in rows):
        return False
    names = [cells[1] for _, cells in rows]
    return name_key(header[1]) in CLASS_HEADERS or (len(set(names)) == len(names) and not any(map(is_value, names)))


def _without_footer(rows: list[Row]) -> list[Row]:
    """Drop a closing row of totals, and remarks that stand apart below the table."""
    end = len(rows)
    while end and not any(rows[end - 1][1][1:]):
        end -= 1
    remarks = (at for at in range(end, len(rows)) if rows[at][0] > rows[at - 1][0] + 1 or ": " in rows[at][1][0])
    end = next(remarks, len(rows)) if end else len(rows)
    if end > 1 and name_key(rows[end - 1][1][0]).rstrip(":") in _SUMMARIES:
        end -= 1
    for line, cells in rows[end:]:
        note(f"line {line} of the table ({cells[0]!r}) is not read as a class")
    return rows[:end]
