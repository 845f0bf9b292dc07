"""Numbers as people and spreadsheets write them: ``0,5``, ``1 234.5``, ``80%``, ``−3``."""

from __future__ import annotations

import re
import unicodedata
from collections.abc import Sequence

import numpy as np
import pandas as pd

UNKNOWN = frozenset({"", "?", "n/a", "#n/a", "na", "n.a.", "nan", "null", "unknown", "<na>"})

_TIDY = str.maketrans({"−": "-", "–": "-"} | dict.fromkeys("'’", " "))
_EITHER_WAY = re.compile(r"[+-]?[1-9]\d{0,2}[.,]\d{3}")  # 1,234 is a thousand or so, or one or so


def _grammar(decimal: str, thousands: str) -> re.Pattern[str]:
    whole = rf"(?:[1-9]\d{{0,2}}(?:[{thousands} ]\d{{3}})+|\d+)"
    return re.compile(rf"[+-]?(?:{whole}(?:[{decimal}]\d*)?|[{decimal}]\d+)(?:[eE][+-]?\d+)?")


_NUMBER = {".": _grammar(".", ","), ",": _grammar(",", ".")}


def read_numbers(texts: Sequence[str], decimal: str | None = None) -> np.ndarray:
    """Each text's number, or NaN where it is not one.

    ``1,234`` is read as the other texts show the decimal mark to be, or else by `decimal`, the mark that the
    file's separator suggests.
    """
    cells = np.array(texts, dtype=object)
    if decimal == "," or any("," in text for text in texts):
        return _by_grammar(cells, decimal)
    numbers = pd.to_numeric(cells, errors="coerce").astype(float)
    rest = np.isnan(numbers)
    numbers[rest] = _by_grammar(cells[rest], decimal)
    return numbers


def _by_grammar(texts: np.ndarray, decimal: str | None) -> np.ndarray:
    tidy = [unicodedata.normalize("NFKC", text).translate(_TIDY).strip() for text in texts]
    bare = [text.removesuffix("%").strip() for text in tidy]
    marks = [[mark for mark, grammar in _NUMBER.items() if grammar.fullmatch(text)] for text in bare]
    shown = {fitting[0] for fitting in marks if len(fitting) == 1}
    usual = shown.pop() if len(shown) == 1 else None
    numbers = np.full(len(tidy), np.nan)
    for at, (text, fitting) in enumerate(zip(bare, marks, strict=True)):
        if not fitting:
            continue
        mark = fitting[0] if len(fitting) == 1 else usual or "."
        if len(fitting) > 1 and not usual and _EITHER_WAY.fullmatch(text) and ("," in text or decimal == ","):
            if decimal != "," or "." in text:
                raise ValueError(
                    f"{text!r} could have a decimal mark or a thousands separator; "
                    "save the numbers without thousands separators"
                )
            mark = ","
        number = float(re.sub(rf"[^\d{mark}eE+-]", "", text).replace(",", "."))
        numbers[at] = number / 100 if tidy[at].endswith("%") else number
    return numbers
