"""Writing CSV whose names stay text in a spreadsheet."""

from __future__ import annotations

import csv
import os
import re
from collections.abc import Iterable
from typing import TextIO

from graphs.atomic import atomic_path as atomic_path

_FORMULA = re.compile(r"'*[=+\-@\t\r]")


def write_csv(to: TextIO | str | os.PathLike[str], header: Iterable[object], rows: Iterable[Iterable[object]]) -> None:
    """Write to an open stream, or atomically to a path. `rows` may be lazy; NaN and None are left empty.

    Text that a spreadsheet would run as a formula gets a leading apostrophe, which our readers remove.
    """
    if isinstance(to, str | os.PathLike):
        with atomic_path(to) as draft, draft.open("w", encoding="utf-8", newline="") as file:
            write_csv(file, header, rows)
        return
    writer = csv.writer(to, lineterminator="\n")
    writer.writerow(map(_cell, header))
    writer.writerows(map(_cell, row) for row in rows)


def _cell(value: object) -> object:
    if isinstance(value, str):
        return f"'{value}" if _FORMULA.match(value) else value
    return "" if value != value else value
