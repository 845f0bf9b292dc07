"""The files that variants take on the command line. Tables are read as attribute tables are: CSV, TSV or xlsx."""

from __future__ import annotations

from collections.abc import Iterable
from pathlib import Path

from zsl.table.benchmarks import read_names
from zsl.table.names import positions, require_distinct
from zsl.table.sheets import read_sheet, reading


def read_groups(name: str) -> dict[str, list[str]]:
    """A table of attributes and their groups, in that order; or a ``.txt`` file with ``group::attribute`` a line."""
    path = Path(name).expanduser()
    if path.suffix.lower() == ".txt":
        with reading(path):
            lines = read_names(path)
        if all("::" in line for line in lines):
            return gathered(line.split("::", 1) for line in lines)
    return gathered((row[1], row[0]) for row in _rows(path, "attribute", "group")[1] if row[1])


def read_arrows(name: str) -> list[tuple[str, str]]:
    """A table with a parent and its child in each row."""
    return [(row[0], row[1]) for row in _rows(Path(name).expanduser(), "parent", "child")[1]]


def read_levels(name: str) -> dict[str, dict[str, str]] | int:
    """A table of the classes and their ever coarser levels, each under its name; or a number of clusters."""
    if name.isdecimal():
        return int(name)
    path = Path(name).expanduser()
    header, rows = _rows(path, "class")
    with reading(path):
        require_distinct([row[0] for row in rows], "class")
    return {level: {row[0]: row[at] for row in rows if row[at]} for at, level in enumerate(header) if at}


def gathered(pairs: Iterable[Iterable[str]]) -> dict[str, list[str]]:
    """From (group, member) pairs to each group's members."""
    groups: dict[str, list[str]] = {}
    for group, member in pairs:
        groups.setdefault(group.strip(), []).append(member.strip())
    return groups


def _rows(path: Path, *first: str) -> tuple[list[str], list[list[str]]]:
    """The header and the cells. The columns ``first`` are found by name, or else taken to be the first."""
    with reading(path):
        sheet = read_sheet(path)
        if len(sheet.header) < 2 or not sheet.rows:
            raise ValueError(f"it needs a header of two or more columns, from {','.join(first)} on, and rows below it")
    named = positions(first, sheet.header).tolist()
    order = list(dict.fromkeys([*(named if min(named) >= 0 else ()), *range(len(sheet.header))]))
    return [sheet.header[at] for at in order], [[cells[at] for at in order] for _, cells in sheet.rows]
