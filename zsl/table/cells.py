"""What the cells of a table mean: yes or no, a strength, a category, or unknown."""

from __future__ import annotations

import re
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from zsl.notes import note

from .names import CATEGORY, Name, distinct_key, name_key, spelling
from .numbers import UNKNOWN, read_numbers

MAX_CELLS = 20_000_000

_YES = {"yes", "y", "true", "ja", "oui", "si", "sí", "wahr", "vrai", "是", "x", "+", "✓", "✔", "✅", "☑"}
_NO = {"no", "n", "false", "nein", "non", "falsch", "faux", "否", "✗", "✘", "❌", "☐"}
ANSWERS = dict.fromkeys(_YES, 1.0) | dict.fromkeys(_NO, 0.0)
_DASHES = {"-", "–", "—", "−"}


@dataclass(frozen=True)
class Scale:
    """How strengths are read: above `threshold` is yes, and `low` to `high` becomes 0 to 1."""

    attributes: tuple[str, ...]
    threshold: float
    low: float
    high: float

    @classmethod
    def of(cls, numbers: np.ndarray, attributes: Sequence[str]) -> Scale:
        """The paper's rule: the threshold is the mean of all strengths."""
        low, high = min(0.0, float(np.nanmin(numbers))), max(1.0, float(np.nanmax(numbers)))
        return cls(tuple(attributes), float(np.nanmean(numbers)), low, high)

    def values(self, numbers: np.ndarray) -> np.ndarray:
        return np.where(np.isnan(numbers), np.nan, numbers > self.threshold)

    def strengths(self, numbers: np.ndarray) -> np.ndarray:
        return np.clip((numbers - self.low) / (self.high - self.low), 0, 1)


@dataclass(frozen=True)
class Cells:
    """A table's cells as written, with categories spread out. Both arrays are (classes, attributes)."""

    classes: tuple[Name, ...]
    attributes: tuple[str, ...]
    answers: np.ndarray  # 0 or 1 where the cell is a word or a category, else NaN
    numbers: np.ndarray  # the number where the cell is one, else NaN


def require_size(classes: int, attributes: int) -> None:
    if classes * attributes > MAX_CELLS:
        raise ValueError(
            f"{classes:,} classes × {attributes:,} attributes is past the limit of {MAX_CELLS:,} cells; "
            "an attribute table has a row for each class, not for each example"
        )


def read_cells(frame: pd.DataFrame, categorical: Collection[str] = ()) -> Cells:
    """Interpret a frame indexed by class. The columns in `categorical` are known to hold categories."""
    classes, columns = tuple(frame.index.tolist()), tuple(frame.columns)
    if all(pd.api.types.is_any_real_numeric_dtype(dtype) for dtype in set(frame.dtypes)) and not categorical:
        numbers = frame.to_numpy(dtype=float, na_value=np.nan, copy=True)
        return Cells(classes, columns, np.full(numbers.shape, np.nan), numbers)

    # Each distinct text is interpreted once; `codes` spreads the result over the table.
    codes, texts = _distinct_texts(frame)
    words = pd.Series(texts, dtype=object).str.casefold().replace({"yes.": "yes", "no.": "no"})
    numbers = read_numbers(texts.tolist(), decimal=frame.attrs.get("decimal"))
    answers = words.map(ANSWERS).to_numpy(dtype=float, copy=True)
    unknown, dashes = words.isin(UNKNOWN).to_numpy(), words.isin(_DASHES).to_numpy()
    if "+" in texts:
        answers[dashes] = 0
    elif dashes.any():
        note("a dash in the table is read as unknown; write 0 or no where it means no")
        unknown = unknown | dashes
    plain = ~np.isnan(numbers) | ~np.isnan(answers)
    letters = (words.str.len() == 1).to_numpy() & words.str.isalpha().to_numpy(dtype=bool)
    if {"t", "f"} <= set(words):  # unless a column has other letters too, or m and f
        truth = words.map({"t": 1.0, "f": 0.0}).to_numpy(dtype=float)
        answers, plain = np.fmax(answers, truth), plain | ~np.isnan(truth)

    forced = {name_key(name) for name in categorical}
    parts: list[tuple[list[str], np.ndarray, np.ndarray]] = []
    for column, code in zip(columns, codes.T, strict=True):
        odd = ~plain[code] & ~unknown[code]
        if not odd.any() and name_key(column) not in forced:
            parts.append(([column], answers[code, None], numbers[code, None]))
            continue
        if name_key(column) not in forced and (plain & ~letters)[code].sum() >= odd.sum():
            row = int(odd.argmax())
            raise ValueError(
                f"row {classes[row]!r}, column {column!r}: {texts[code[row]]!r} is not yes, no or a number "
                "like the rest of its column; correct it, or leave the cell empty if it is unknown"
            )
        names, members = _categories(column, np.where(unknown[code], "", texts[code]))
        parts.append((names, members, np.full(members.shape, np.nan)))
    attributes = tuple(name for part in parts for name in part[0])
    require_size(len(classes), len(attributes))
    return Cells(classes, attributes, np.hstack([p[1] for p in parts]), np.hstack([p[2] for p in parts]))


def _distinct_texts(frame: pd.DataFrame) -> tuple[np.ndarray, np.ndarray]:
    """Each cell's place among the distinct texts, and those."""
    cells = frame.to_numpy(dtype=object).ravel()
    if pd.api.types.infer_dtype(cells, skipna=False) != "string":  # or True and the strength 1 would be one cell
        cells = np.array([str(spelling(cell)) for cell in cells], dtype=object)
    codes, distinct = pd.factorize(cells)
    return codes.reshape(frame.shape), np.array([spelling(text) for text in distinct], dtype=object)


def _categories(column: str, texts: np.ndarray) -> tuple[list[str], np.ndarray]:
    """One attribute for each category. A cell may list several, as in ``forest, plains``."""
    listed = [[part.strip() for part in re.split("[,;|]", text) if part.strip()] for text in texts]
    spelled: dict[str, str] = {}
    for category in (category for cell in listed for category in cell):
        spelled.setdefault(distinct_key(category), category)
    require_size(len(texts), len(spelled))
    place = {key: at for at, key in enumerate(spelled)}
    members = np.zeros((len(texts), len(place)))
    for row, cell in zip(members, listed, strict=True):
        row[[place[distinct_key(category)] for category in cell]] = 1
    members[~members.any(axis=1)] = np.nan
    return [f"{column}{CATEGORY}{category}" for category in spelled.values()], members


def category_columns(attributes: Sequence[str]) -> dict[str, list[int]]:
    """The positions of the attributes that each column of categories became."""
    columns: dict[str, list[int]] = {}
    for at, name in enumerate(attributes):
        if CATEGORY in name:
            columns.setdefault(name.rpartition(CATEGORY)[0], []).append(at)
    return columns


def exclusive_groups(attributes: Sequence[str], values: np.ndarray) -> dict[str, tuple[str, ...]]:
    """The columns of categories in which no class has more than one."""
    return {
        column: tuple(attributes[at] for at in members)
        for column, members in category_columns(attributes).items()
        if (np.nansum(values[:, members], axis=1) <= 1).all()
    }


def find_scale(cells: Cells) -> Scale | None:
    """The scale of the columns that hold strengths: those with a number other than 0 and 1."""
    numbers = cells.numbers
    _refuse(cells, np.isinf(numbers), "is not a finite number; leave the cell empty if it is unknown")
    other = ~np.isnan(numbers) & (numbers != 0) & (numbers != 1)
    graded = other.any(axis=0)
    if not graded.any():
        return None
    if (numbers[other] == -1).all():
        if (numbers == 0).any():
            _refuse(cells, other, "among 0s and 1s could mean no or unknown; write 0, or leave it empty")
        return Scale(_named(cells, ~np.isnan(numbers).all(axis=0)), 0.0, -1.0, 1.0)
    if not (numbers[:, ~graded] == 1).any():  # in a table of strengths, a column of zeros is one too
        graded = ~np.isnan(numbers).all(axis=0)
    scale = Scale.of(numbers[:, graded], _named(cells, graded))
    if other.sum() == 1 and scale.threshold >= 1 and np.isin((0, 1), numbers[:, graded]).all():
        _refuse(cells, other, "is the only number in the table that is not 0 or 1; correct it")
    return scale


def binarise(cells: Cells, scale: Scale | None) -> tuple[np.ndarray, np.ndarray]:
    """The (values, strengths) of the cells."""
    values, strengths = cells.numbers.copy(), cells.numbers.copy()
    if scale is not None:
        graded = np.isin(cells.attributes, scale.attributes)
        values[:, graded] = scale.values(cells.numbers[:, graded])
        strengths[:, graded] = scale.strengths(cells.numbers[:, graded])
    stray = ~np.isnan(values) & (values != 0) & (values != 1)
    _refuse(cells, stray, "is a strength, but this attribute is yes or no in the table; write 0 or 1")
    worded = ~np.isnan(cells.answers)
    return np.where(worded, cells.answers, values), np.where(worded, cells.answers, strengths)


def _named(cells: Cells, chosen: Any) -> tuple[str, ...]:
    return tuple(name for name, wanted in zip(cells.attributes, chosen, strict=True) if wanted)


def _refuse(cells: Cells, wrong: np.ndarray, why: str) -> None:
    if wrong.any():
        row, column = np.argwhere(wrong)[0]
        place = f"row {cells.classes[row]!r}, column {cells.attributes[column]!r}"
        raise ValueError(f"{place}: {cells.numbers[row, column]:g} {why}")
