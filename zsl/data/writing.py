"""Writing files that are whole or absent, and CSV whose names stay text in a spreadsheet."""

from __future__ import annotations

import csv
import os
import re
import secrets
import shutil
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TextIO

_FORMULA = re.compile(r"'*[=+\-@\t\r]")


@contextmanager
def atomic_path(path: str | os.PathLike[str]) -> Iterator[Path]:
    """Yield a path to write to. It replaces `path` when the block ends well; otherwise `path` is untouched.

    The yielded path has the suffix of `path`, for writers that go by it. Enter the block before the long
    work, and a destination that cannot be written is reported at once.
    """
    given = Path(path).expanduser()
    if given.is_dir():
        raise ValueError(f"{given} is a folder; give the name of a file to write")
    if given.exists() and not given.is_file():  # a pipe or a device cannot be replaced
        yield given
        return
    target = given.resolve()
    draft = target.with_name(f".{secrets.token_hex(6)}.part{target.suffix}")
    try:
        draft.touch(exist_ok=False)
    except OSError as error:
        raise ValueError(f"cannot write {given}: {error.strerror}; choose a folder you can write to") from error
    try:
        if target.exists():
            shutil.copymode(target, draft)
        yield draft
        draft.replace(target)
    finally:
        draft.unlink(missing_ok=True)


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
