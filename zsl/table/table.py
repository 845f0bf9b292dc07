"""The attribute table as a value."""

from __future__ import annotations

import os
from collections.abc import Iterable
from dataclasses import dataclass, fields
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from .cells import Cells, Scale, binarise, exclusive_groups, find_scale, read_cells
from .frames import TRANSPOSED, class_frame
from .joining import aligned, scale_for
from .names import Name, factorize, listing, positions, require_distinct, suggestion


@dataclass(frozen=True, init=False, repr=False, eq=False)
class AttributeTable:
    """Which class has which attribute: the fixed links of the paper's Figure 2.

    `source` is a DataFrame with a row for each class, or a dict from each class to its cells. A cell is yes
    or no, a strength, a category, or empty for unknown.

    >>> zebra = {"stripes": "yes", "habitat": "plains"}
    >>> table = AttributeTable({"zebra": zebra, "orca": {"habitat": "ocean"}})
    >>> table.attributes
    ('stripes', 'habitat: plains', 'habitat: ocean')
    >>> table.values[table.index(["Orca"])]
    array([[nan,  0.,  1.]])
    """

    classes: tuple[Name, ...]
    attributes: tuple[str, ...]
    values: np.ndarray  # (classes, attributes): 0, 1, or NaN for unknown
    strengths: np.ndarray  # the same shape, in [0, 1]; equal to `values` for a cell that is yes or no
    numbers: np.ndarray  # the same shape: the number that was written in each cell, else NaN
    scale: Scale | None  # how the numbers became values and strengths; None if there are no strengths

    def __init__(self, source: Any) -> None:
        if isinstance(source, AttributeTable):
            self.__setstate__(source.__dict__)
            return
        cells = read_cells(class_frame(source))
        require_distinct(cells.attributes, "attribute")
        scale = find_scale(cells)
        parts = self.from_parts(cells.classes, cells.attributes, *binarise(cells, scale), cells.numbers, scale)
        self.__setstate__(parts.__dict__)

    @classmethod
    def from_parts(cls, *parts: Any) -> AttributeTable:
        """A table from all its fields, in order, taken as they are."""
        table = cls.__new__(cls)
        table.__setstate__({field.name: part for field, part in zip(fields(cls), parts, strict=True)})
        return table

    @classmethod
    def read(cls, path: str | os.PathLike[str]) -> AttributeTable:
        """Read a CSV, TSV or xlsx file, AwA's or CUB's text files, or xlsa17's ``att_splits.mat``."""
        from .reading import read_table

        return read_table(Path(path).expanduser())

    @property
    def groups(self) -> dict[str, tuple[str, ...]]:
        """For each column of categories, its attributes, of which a class has one."""
        return exclusive_groups(self.attributes, self.values)

    def index(self, labels: Any) -> np.ndarray:
        """The row of each label. Labels are names, in any spelling; an integer is never a position."""
        codes, names = factorize(labels)
        rows = positions(names, self.classes)
        if (rows < 0).any():
            if "" in names:
                row = np.argmax(codes == names.index("")) + 1
                raise ValueError(f"row {row} has no label; give it a class or remove it")
            raise ValueError(self._absent([name for name, row in zip(names, rows, strict=True) if row < 0]))
        return rows[codes]

    def select(self, classes: Iterable[Name]) -> AttributeTable:
        """The table of these classes, in this order."""
        rows = self.index(classes)
        names = tuple(self.classes[row] for row in rows)
        require_distinct(names, "class")
        arrays = self.values[rows], self.strengths[rows], self.numbers[rows]
        return self.from_parts(names, self.attributes, *arrays, self.scale)

    def extend(self, other: Any, *, replace: bool = False) -> AttributeTable:
        """This table with the classes of `other`, a table, DataFrame or dict, added below.

        Attributes join by name, and new strengths binarise at this table's threshold. A class in both must be
        described alike in both, unless `replace` lets the new description stand.
        """
        cells = aligned(self._cells_of(other), self.attributes)
        new = (*binarise(cells, scale_for(cells, self.scale)), cells.numbers)
        rows = positions(cells.classes, self.classes, any_case=False)
        known = rows >= 0
        differs = (new[0][known] == 1 - self.values[rows[known]]) & (not replace)
        if differs.any():
            row, column = np.argwhere(differs)[0]
            raise ValueError(
                f"the table already has the class {self.classes[rows[known][row]]!r}, with another "
                f"{self.attributes[column]!r}; remove or rename the new one"
            )
        arrays = []
        for old, added in zip((self.values, self.strengths, self.numbers), new, strict=True):
            arrays.append(np.vstack([old, added[~known]]))
            if replace:
                arrays[-1][rows[known]] = added[known]
        names = [*self.classes, *(name for name, row in zip(cells.classes, rows, strict=True) if row < 0)]
        if not all(isinstance(name, int) for name in names):
            names = [str(name) for name in names]
        return self.from_parts(tuple(names), self.attributes, *arrays, self.scale)

    def twins(self, classes: Iterable[Name] | None = None) -> list[tuple[Name, ...]]:
        """The groups of classes, among `classes` or all, that have one and the same description."""
        groups: dict[bytes, list[Name]] = {}
        codes = np.nan_to_num(self.values, nan=2).astype(np.int8)
        for row in range(len(self.classes)) if classes is None else dict.fromkeys(self.index(classes)):
            groups.setdefault(codes[row].tobytes(), []).append(self.classes[row])
        return [tuple(group) for group in groups.values() if len(group) > 1]

    def to_frame(self, *, strengths: bool = False) -> pd.DataFrame:
        """The values, or the strengths, as a DataFrame indexed by class."""
        cells = self.strengths if strengths else self.values
        return pd.DataFrame(cells.copy(), pd.Index(self.classes, name="class"), list(self.attributes))

    def _cells_of(self, other: Any) -> Cells:
        if not isinstance(other, AttributeTable):
            return read_cells(class_frame(other, self.attributes), categorical=self.groups)
        answers = np.where(np.isnan(other.numbers), other.values, np.nan)
        return Cells(other.classes, other.attributes, answers, other.numbers)

    def _absent(self, names: list[Name]) -> str:
        if (positions(names, self.attributes) >= 0).mean() > 0.5 and len(names) > 1:
            return f"the labels {listing(names)} are columns of the attribute table, so {TRANSPOSED}"
        shown = ", ".join(f"{name!r}{suggestion(name, self.classes)}" for name in names[:5])
        more = f" and {len(names) - 5} more" if len(names) > 5 else ""
        mend = "correct the name, or add a row for it to the table"
        if all(isinstance(name, int) for name in names) and not isinstance(self.classes[0], int):
            mend = f"labels are names, never positions, and the table's are {listing(self.classes, 3)}"
        return f"the attribute table has no class {shown}{more}; {mend}"

    def __setstate__(self, state: dict[str, Any]) -> None:
        self.__dict__.update(state)
        for array in (self.values, self.strengths, self.numbers):
            array.flags.writeable = False

    def __deepcopy__(self, memo: dict[int, Any]) -> AttributeTable:
        return self

    def __eq__(self, other: object) -> bool:
        return (
            isinstance(other, AttributeTable)
            and (self.classes, self.attributes) == (other.classes, other.attributes)
            and np.array_equal(self.values, other.values, equal_nan=True)
            and np.array_equal(self.strengths, other.strengths, equal_nan=True)
        )

    def __hash__(self) -> int:
        return hash((self.classes, self.attributes))

    def __repr__(self) -> str:
        return f"AttributeTable({len(self.classes)} classes × {len(self.attributes)} attributes)"

    def _repr_html_(self) -> str:
        frame = self.to_frame()
        return frame.to_html(max_rows=20, max_cols=20, na_rep="", float_format="{:g}".format, show_dimensions=True)
