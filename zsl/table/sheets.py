"""Finding the header and the rows in a CSV file or a workbook, as people save them."""

from __future__ import annotations

import csv
import io
import re
import warnings
import zipfile
import zlib
from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from itertools import islice
from pathlib import Path
from typing import Any

from zsl.notes import note

from .cells import ANSWERS, MAX_CELLS
from .names import spelling

WORKBOOKS = (".xlsx", ".xlsm")
SHEETS = (".csv", ".tsv", *WORKBOOKS)
MAX_BYTES = 200_000_000
FORMULA_GUARD = re.compile(r"^'(?='*[=+\-@\t\r])")  # the apostrophe that keeps "=1+1" text in a spreadsheet

Row = tuple[int, list[str]]  # the line's number in the file, and its cells


@dataclass(frozen=True)
class Sheet:
    """The text of a table: no title, no empty rows or columns, every row as long as the header."""

    header: list[str]
    rows: list[Row]
    header_line: int
    decimal: str | None  # the decimal mark that the separator suggests


@contextmanager
def reading(path: object) -> Iterator[None]:
    """Name the file in whatever goes wrong with it inside the block. Data in memory has no name to give."""
    if not isinstance(path, Path):
        yield
        return
    if not path.exists():
        raise ValueError(f"{path}: no such file or folder")
    try:
        yield
    except UnicodeDecodeError as error:
        raise ValueError(f'{path}: the encoding is not UTF-8; save it as "CSV UTF-8" or as xlsx') from error
    except (ValueError, csv.Error) as error:
        if str(error).startswith(str(path)):
            raise
        raise ValueError(f"{path}: {error}") from error


def read_text(path: Path) -> str:
    _require_bytes(path.stat().st_size)
    return path.read_text(encoding="utf-8-sig")


def read_sheet(path: Path) -> Sheet:
    """The table in a text file, or on the first sheet of a workbook that has one."""
    if path.suffix.lower() in (".xls", ".ods", ".numbers"):
        raise ValueError(f"{path.suffix} files cannot be read; save it as xlsx or CSV")
    if path.suffix.lower() in WORKBOOKS:
        return find_table(_workbook_rows(path), None)
    text = read_text(path)
    separator = find_separator(list(islice(io.StringIO(text), 200)))
    _require_cells(text.count(separator))
    rows = split_rows(io.StringIO(text), separator)
    if text.count('"') % 2 and (unclosed := [cell for cell in rows[-1][1] if "\n" in cell]):
        raise ValueError(f"the quote before {unclosed[0][:30]!r} is never closed; close it or remove it")
    return find_table(rows, "," if separator == ";" else None)


def find_separator(lines: list[str]) -> str:
    """The separator that splits the most lines, and splits them most evenly."""

    def evenness(separator: str) -> int:
        rows = csv.reader((line for line in lines if separator in line), delimiter=separator, skipinitialspace=True)
        widths = Counter(len(row) for row in rows if len(row) > 1)
        return widths.total() + max(widths.values(), default=0)

    best = max("\t;|,", key=evenness)
    return best if evenness(best) > evenness(" ") / 2 else " " if evenness(" ") else ","


def split_rows(lines: Iterable[str], separator: str) -> list[Row]:
    """The rows of CSV text."""
    if separator == " ":
        lines = (line.strip() for line in lines)
    reader = csv.reader(lines, delimiter=separator, skipinitialspace=True)
    return [(reader.line_num, cells) for cells in reader]


def clean(cell: str) -> str:
    """A cell's text, without stray spaces or the guard against formulas."""
    return FORMULA_GUARD.sub("", str(spelling(cell)))


def filled_rows(rows: list[Row]) -> list[Row]:
    """The rows that are not empty, cleaned."""
    filled = []
    for line, cells in rows:
        text = "".join(cells)
        plain = text.isascii() and "'" not in text and "\0" not in text
        if any(cleaned := [*map(str.strip if plain else clean, cells)]):
            filled.append((line, cleaned))
    if not filled:
        raise ValueError("the file is empty")
    return filled


def find_table(rows: list[Row], decimal: str | None) -> Sheet:
    """Drop what stands around the table, and square it up."""
    rows = filled_rows(rows)
    at = find_header([cells for _, cells in rows[:50]])
    (header_line, header), body = rows[at], rows[at + 1 :]
    body = [(line, cells) for line, cells in body if cells != header]
    width = max(len(cells) for cells in [header, *(cells for _, cells in body)])
    _require_cells(len(body) * width)
    header, *grid = (cells + [""] * (width - len(cells)) for cells in [header, *(c for _, c in body)])
    used = [column for column in range(width) if header[column] or any(cells[column] for cells in grid)]
    if len(used) < width:
        header, *grid = ([cells[column] for column in used] for cells in [header, *grid])
    lines = [line for line, _ in body]
    return Sheet([" ".join(h.split()) for h in header], list(zip(lines, grid, strict=True)), header_line, decimal)


def find_header(rows: list[list[str]]) -> int:
    """The header is the first full row of words; failing that, the first row that is more than a title."""
    rows = [[] if is_comment(cells) else cells for cells in rows]
    margin = min((at for cells in rows for at, cell in enumerate(cells) if cell and any(cells[at + 1 :])), default=0)
    filled = [sum(map(bool, cells[margin + 1 :])) for cells in rows]
    fullest = filled.index(max(filled))
    if not any(is_value(cell) for cell in rows[fullest][margin + 1 :]):
        return fullest
    return next(at for at, count in enumerate(filled) if count > max(filled) / 2 or count > 2)


def is_comment(cells: list[str]) -> bool:
    return bool(cells) and cells[0].startswith(("# ", "```"))


def is_value(cell: str) -> bool:
    """Whether a cell is plainly data, not a name."""
    return bool(re.fullmatch(r"[-+]?[.,]?\d[\d.,eE+-]*%?", cell)) or (len(cell) > 1 and cell.casefold() in ANSWERS)


def nameless_column(line: object, column: int) -> ValueError:
    return ValueError(
        f"line {line} has a cell in column {column + 1}, which has no header; give every column a header, "
        "the first one too, and put quotes around a cell that contains the separator"
    )


def _workbook_rows(path: Path) -> list[Row]:
    from openpyxl import load_workbook

    try:
        with zipfile.ZipFile(path) as archive:
            _require_bytes(sum(member.file_size for member in archive.infolist()))
        with warnings.catch_warnings(action="ignore"), path.open("rb") as file:  # about styles it cannot keep
            sheets = {
                sheet.title: _sheet_rows(sheet)
                for sheet in load_workbook(file, read_only=True, data_only=True).worksheets
                if sheet.sheet_state == "visible"
            }
    except (zipfile.BadZipFile, zlib.error, KeyError, SyntaxError) as error:
        raise ValueError("this is not a whole xlsx workbook; save it again, as xlsx or CSV") from error
    tables = [name for name, rows in sheets.items() if sum(sum(map(bool, cells)) > 1 for _, cells in rows) > 1]
    if len(tables) > 1:
        note(f"{path.name} has tables on several sheets; the first, {tables[0]!r}, is read")
    return sheets[tables[0]] if tables else next(iter(sheets.values()), [])


def _sheet_rows(sheet: Any) -> list[Row]:
    sheet.reset_dimensions()  # some programs record a wrong size
    rows, size = [], 0
    for line, cells in enumerate(sheet.iter_rows(values_only=True), start=1):
        _require_cells(size := size + len(cells))
        rows.append((line, ["" if cell is None else str(cell) for cell in cells]))
    return rows


def _require_cells(count: int) -> None:
    if count > MAX_CELLS:
        raise ValueError(f"the table is past the limit of {MAX_CELLS:,} cells")


def _require_bytes(size: int) -> None:
    if size > MAX_BYTES:
        raise ValueError(f"at {size / 1e6:,.0f} MB it is past the limit of {MAX_BYTES / 1e6:,.0f} MB for a table")
