"""When two spellings are one name."""

from __future__ import annotations

import difflib
import re
import unicodedata
from collections.abc import Iterable, Sequence
from functools import lru_cache
from typing import Any

import numpy as np
import pandas as pd

from graphs import errors

Name = str | int
CATEGORY = ": "  # joins a column and a category into an attribute's name, as in "habitat: ocean"

_WHOLE_NUMBER = re.compile(r"([+-]?\d{1,100})(?:\.0*)?")
_WORD_GAP = re.compile(r"(?<=[\w.)])[\s_+-]+(?=[\w(])|[\s_]+")  # not the signs of "C++", "A+" or "-1"
_INVISIBLE = dict.fromkeys(map(ord, "\0\u200b\u200e\u200f\u2060\ufeff"))


def spelling(name: object) -> Name:
    """A name as a plain int or str, without stray spaces. A missing name is the empty string."""
    if isinstance(name, np.generic):
        name = name.item()
    if isinstance(name, bytes):
        name = name.decode()
    if isinstance(name, str):
        return unicodedata.normalize("NFC", name).translate(_INVISIBLE).strip()
    if isinstance(name, int | float) and not isinstance(name, bool) and name % 1 == 0:
        return int(name)
    return "" if pd.isna(name) is True else str(name)


def name_key(name: object) -> str:
    """What all spellings of a name share: ``Killer_Whale`` gives ``killer whale``, and 4.0 gives ``4``."""
    return _key(name if isinstance(name, str) else str(spelling(name)))


@lru_cache(maxsize=1 << 16)
def _key(name: str) -> str:
    text = unicodedata.normalize("NFKC", str(spelling(name))).replace("\u2019", "'")
    if number := _WHOLE_NUMBER.fullmatch(text):
        return str(int(number[1]))
    return _WORD_GAP.sub(" ", text.casefold()).strip().removesuffix(".") or text


def distinct_key(name: object) -> str:
    """Like `name_key`, for names listed side by side: there the letters ``A`` and ``a`` are two names."""
    text = str(spelling(name))
    column, colon, last = text.rpartition(CATEGORY)
    return name_key(column) + colon + last if len(last) == 1 else name_key(text)


def typed_names(texts: Sequence[str]) -> list[Name]:
    """Names read from a text file: integers if they are all written as such. ``007`` stays text."""
    numbers = [_WHOLE_NUMBER.fullmatch(text) for text in texts]
    whole = [int(number[1]) for number in numbers if number and str(int(number[1])) == number[1]]
    return [*whole] if len(whole) == len(texts) else [*texts]


def positions(names: Iterable[object], among: Sequence[Name], *, any_case: bool = True) -> np.ndarray:
    """Where each name stands in `among`, or -1. With `any_case`, the letter ``a`` finds ``A`` if it must."""
    loose = {name_key(name): at for at, name in enumerate(among) if any_case}
    strict = {distinct_key(name): at for at, name in enumerate(among)}
    found = [strict.get(distinct_key(name), loose.get(name_key(name), -1)) for name in names]
    return np.array(found, dtype=np.intp)


def factorize(labels: Any) -> tuple[np.ndarray, list[Name]]:
    """The distinct labels, and each label's place among them. Only these few then need Python's attention."""
    if isinstance(labels, str | int):
        labels = [labels]
    if not hasattr(labels, "shape"):
        labels = np.array(list(labels), dtype=object)
    if labels.ndim > 1:
        labels = np.asarray(labels)
        if labels.size != max(labels.shape):
            raise ValueError(f"the labels have shape {labels.shape}; give one class name for each row")
        labels = labels.ravel()
    codes, distinct = pd.factorize(labels, use_na_sentinel=False)
    return codes, [spelling(name) for name in distinct]


def nearest(name: object, among: Iterable[Name], cutoff: float = 0.6) -> Name | None:
    """The name most likely meant, if any is close."""
    keys = {name_key(other): other for other in among}
    close = difflib.get_close_matches(name_key(name), keys, n=1, cutoff=cutoff)
    return keys[close[0]] if close else None


def suggestion(name: object, among: Iterable[Name]) -> str:
    """A clause to append to a message about an unknown name."""
    meant = nearest(name, among)
    return "" if meant is None else f" (did you mean {meant!r}?)"


def listing(names: Iterable[object], most: int = 8) -> str:
    """Names for a message, each in its plain spelling."""
    return errors.listing(map(spelling, names), most)


def require_distinct(names: Sequence[Name], what: str) -> None:
    """Refuse a name that is listed twice, in any spelling."""
    first: dict[str, int] = {}
    for at, name in enumerate(names):
        earlier = first.setdefault(distinct_key(name), at)
        if earlier != at:
            also = "" if names[earlier] == name else f", also as {names[earlier]!r}"
            raise ValueError(f"duplicate {what}: {name!r} is listed twice{also}; remove or rename one")
