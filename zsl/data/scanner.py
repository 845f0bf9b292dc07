"""Large text files of plain numbers, parsed on all cores. Anything irregular is left to pandas."""

from __future__ import annotations

import mmap
from itertools import pairwise
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from zsl.compiled import compiled, in_threads

from .rows import allocate

_PIECE = 1 << 23
_POWERS = 10.0 ** np.arange(-100, 101)
_LONGEST, _TOO_LONG = np.uint64(10**18), np.uint64(2**64 - 1)  # numpy.savetxt writes 19 digits
_NEWLINE, _RETURN, _SPACE, _QUOTE, _PLUS, _MINUS, _ZERO, _NINE, _LOWER_E, _UPPER_E = b'\n\r "+-09eE'


def scan(path: Path, skipped: int, separator: str, decimal: str, is_text: np.ndarray) -> pd.DataFrame | None:
    """The cells after `skipped` lines, as float32 or text, or None unless every line is complete and plain."""
    with path.open("rb") as file:
        content = mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ)
    for _ in range(skipped):
        content.readline()
    start, end = content.tell(), len(content)
    end -= len(content[-100:]) - len(content[-100:].rstrip(b"\r\n"))
    if start >= end:
        return None
    cuts = sorted({start, end, *(content.find(b"\n", at, end) + 1 or end for at in range(start, end, _PIECE))})
    data = np.frombuffer(content, np.uint8)
    pieces = [data[low:high] for low, high in pairwise(cuts)]
    firsts = np.cumsum([0, *in_threads(_count_lines, pieces)])
    numbers = allocate(firsts[-1], int((~is_text).sum()))
    bounds = np.empty((firsts[-1], is_text.sum(), 2), np.int64)

    def parse(at: int) -> bool:
        rows = slice(firsts[at], firsts[at + 1])
        whole = _parse(pieces[at], ord(separator), ord(decimal), is_text, numbers[rows], bounds[rows])
        bounds[rows] += cuts[at]
        return whole

    if not all(in_threads(parse, range(len(pieces)))):
        return None
    frame = pd.DataFrame(numbers, columns=np.flatnonzero(~is_text), copy=False)
    for column, spans in zip(np.flatnonzero(is_text).tolist(), bounds.transpose(1, 2, 0).tolist(), strict=True):
        cells = [content[low:high].decode() or None for low, high in zip(*spans, strict=True)]
        frame.insert(column, column, pd.Series(cells, dtype=object))
    return frame


@compiled()
def _count_lines(data: np.ndarray) -> int:
    lines = 1
    for at in range(len(data) - 1):
        lines += data[at] == _NEWLINE
    return lines


@compiled()
def _parse(
    data: np.ndarray, separator: int, decimal: int, is_text: np.ndarray, numbers: np.ndarray, bounds: np.ndarray
) -> bool:
    """Fill `numbers` (rows, numeric columns) and `bounds` (rows, text columns, 2); False at anything irregular."""
    at = 0
    for row in range(len(numbers)):
        numeric = 0
        for column in range(len(is_text)):
            while _byte(data, at) == _SPACE:
                at += 1
            if is_text[column]:
                quoted = _byte(data, at) == _QUOTE
                at += quoted
                bounds[row, column - numeric, 0] = at
                while _byte(data, at) not in (_QUOTE if quoted else separator, _NEWLINE, _RETURN):
                    at += 1
                bounds[row, column - numeric, 1] = at
                if quoted and _byte(data, at) != _QUOTE:
                    return False
                at += quoted
            else:
                value, at = _number(data, at, decimal)
                if not abs(value) < 3e38:
                    return False
                numbers[row, numeric] = value
                numeric += 1
            last = column == len(is_text) - 1
            while last and _byte(data, at) in (_SPACE, _RETURN):
                at += 1
            if _byte(data, at) != (_NEWLINE if last else separator):
                return False
            at += 1
    return True


@compiled()
def _byte(data: np.ndarray, at: int) -> Any:
    return np.int64(data[np.uintp(at)]) if at < len(data) else _NEWLINE


@compiled()
def _number(data: np.ndarray, at: int, decimal: int) -> tuple[float, int]:
    """The number at this place, or NaN, and the place after it. Its float64 error vanishes in float32."""
    negative = _byte(data, at) == _MINUS
    start = at + negative
    mantissa, at = _digits(data, start, 0)
    digits, exponent = at - start, np.int64(0)
    if _byte(data, at) == decimal:
        start = at + 1
        mantissa, at = _digits(data, start, mantissa)
        digits, exponent = digits + at - start, np.int64(start - at)
    if _byte(data, at) in (_LOWER_E, _UPPER_E):
        sign = _byte(data, at + 1)
        start = at + 1 + (sign in (_PLUS, _MINUS))
        power, at = _digits(data, start, 0)
        exponent += (-np.int64(power) if sign == _MINUS else np.int64(power)) if 0 < at - start < 4 else 999
    if digits == 0 or mantissa == _TOO_LONG or abs(exponent) > 100:
        return np.nan, at
    return mantissa * _POWERS[exponent + 100] * (1 - 2 * negative), at


@compiled()
def _digits(data: np.ndarray, at: int, before: int) -> tuple[Any, int]:
    total = np.uint64(before)
    while _ZERO <= _byte(data, at) <= _NINE:
        total = total * np.uint64(10) + np.uint64(_byte(data, at) - _ZERO) if total < _LONGEST else _TOO_LONG
        at += 1
    return total, at
