"""Rows of features in a CSV file or a workbook, as a frame indexed by line number."""

from __future__ import annotations

import re
import warnings
from itertools import islice
from pathlib import Path

import numpy as np
import pandas as pd

from zsl.table.names import name_key
from zsl.table.sheets import (
    WORKBOOKS,
    Row,
    clean,
    filled_rows,
    find_header,
    find_separator,
    is_comment,
    is_value,
    nameless_column,
    read_sheet,
    split_rows,
)

from .columns import ID_HEADERS, LABEL_HEADERS

_LARGE = 30_000_000  # bytes; below this, pandas is done before the compiled scanner has loaded


def read_frame(path: Path, label: str | None = None) -> pd.DataFrame:
    """Plain numbers come as numbers, the rest as text. Without a header, the columns are numbered."""
    if path.suffix.lower() in WORKBOOKS:
        sheet = read_sheet(path)
        lines = pd.Index([line for line, _ in sheet.rows], name="line")
        return pd.DataFrame([[c or None for c in cells] for _, cells in sheet.rows], lines, sheet.header, dtype=object)

    with path.open(encoding="utf-8-sig") as file:
        head = list(islice(file, 30))
    separator = find_separator(head)
    header, skipped, body = _split_head(filled_rows(split_rows(head, separator)))
    samples = [cell for _, cells in body for cell in cells[:50] if is_value(cell)]
    commas = separator != "," and any(re.fullmatch(r"-?\d+,\d+(?:[eE].*)?", cell) for cell in samples)
    points = any(re.fullmatch(r"-?\d+\.(?:\d{1,2}|\d{4,})", cell) for cell in samples)
    width = max(len(cells) for _, cells in [*body, (0, header or [])])
    decimal = "," if commas and not points else "."
    # Labels and ids stay as they are written: 007 is not 7, nor 1.10 the same as 1.1.
    names = [name_key(name) for name in header or range(width)]
    verbatim = {*LABEL_HEADERS, *ID_HEADERS} - {"y"} | {name_key(label)}
    texts = {at for at, name in enumerate(names) if name in verbatim}
    frame = None
    if body and path.stat().st_size > _LARGE:
        from .scanner import scan

        words = {at for at, cell in enumerate(body[0][1]) if not is_value(cell) or cell.isalpha()}
        frame = scan(path, skipped, separator, decimal, np.isin(range(width), [*texts, *words]))
    if frame is None:
        frame = _parse(path, skipped, separator, decimal, width, texts)
    frame.index = pd.RangeIndex(skipped + 1, skipped + 1 + len(frame), name="line")
    frame = _named(_without_filler(frame, header), header)
    frame.attrs = {"decimal": "," if separator == ";" else None, "samples": samples[:200]}
    return frame


def _parse(path: Path, skipped: int, separator: str, decimal: str, width: int, texts: set[int]) -> pd.DataFrame:
    try:
        with warnings.catch_warnings(action="ignore", category=pd.errors.DtypeWarning):
            return pd.read_csv(
                path,
                sep=r"\s+" if separator == " " else separator,
                decimal=decimal,
                header=None,
                names=range(width),
                dtype=dict.fromkeys(texts, object),
                skiprows=skipped,
                skipinitialspace=True,
                skip_blank_lines=False,
                keep_default_na=False,
                na_values=[""],
                encoding="utf-8-sig",
            )
    except pd.errors.ParserError as error:
        cause = str(error).rpartition(": ")[2].strip()
        raise ValueError(f"{cause}; put quotes around a cell that contains {separator!r}") from error


def _split_head(rows: list[Row]) -> tuple[list[str] | None, int, list[Row]]:
    """The header if there is one, the number of lines before the data, and the first rows of data."""
    at = find_header([cells for _, cells in rows])
    (line, first), body = rows[at], rows[at + 1 :]
    values = [cell for cell in first if is_value(cell)]
    # pandas heads unnamed columns 0, 1, 2; a short row of whole numbers could count up by chance.
    counts_up = len(values) > 1 and values == [str(number) for number in range(len(values))]
    numbered = counts_up and (len(values) > 3 or any("." in cell for _, cells in body for cell in cells))
    like_next = not body or [*map(is_value, first)] == [*map(is_value, body[0][1])]
    # Headers may be numbers, such as wavelengths: then a word stands over a column of other words.
    words = {name_key(cell) for cell in first}
    if values and like_next and not numbered and not words & set(LABEL_HEADERS):
        return None, line - 1, rows[at:]
    return [" ".join(name.split()) for name in first], line, body


def _without_filler(frame: pd.DataFrame, header: list[str] | None) -> pd.DataFrame:
    """Drop empty rows, comments, and the header where files were joined end to end."""
    worded = frame.select_dtypes(exclude=["number", "bool"]).columns
    for column in worded:
        spelled = {cell: clean(cell) or None for cell in frame[column].unique() if isinstance(cell, str)}
        if changed := {cell: text for cell, text in spelled.items() if text != cell}:
            frame[column] = frame[column].astype(object).map(lambda cell, to=changed: to.get(cell, cell))
    filler = frame[0].isna()
    if filler.any():
        filler = frame.isna().all(axis=1)
    if 0 in worded:
        filler |= frame[0].isin([cell for cell in frame[0].unique() if is_comment([str(cell)])])
    if header and len(worded) >= len(header):
        filler |= (frame.iloc[:, : len(header)] == header).all(axis=1)
    return frame[~filler] if filler.any() else frame


def _named(frame: pd.DataFrame, header: list[str] | None) -> pd.DataFrame:
    """Set the header, and drop columns that have neither a name nor cells."""
    names = [*(header or []), *[""] * (frame.shape[1] - len(header or []))]
    begun = frame.head(1).notna().any().tolist()
    used = [at for at, name in enumerate(names) if name or begun[at] or frame[at].notna().any()]
    if len(used) < len(names):
        frame = frame.iloc[:, used]
    if header is None:
        return frame.set_axis(range(len(used)), axis=1)
    for at in used[1:]:
        if not names[at]:
            raise nameless_column(frame[at].first_valid_index(), at)
    return frame.set_axis([names[at] for at in used], axis=1)
