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
_ONE, _TEN, _FULL = np.array([1, 10, 10**17], np.uint64)
_FNV_BASIS, _FNV_PRIME = np.array([0xCBF29CE484222325, 0x100000001B3], np.uint64)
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
    pieces[-1] = np.append(pieces[-1], np.uint8(_NEWLINE))  # every piece ends in one, which stops every loop
    firsts = np.cumsum([0, *in_threads(_count_lines, pieces)])
    numbers = allocate(firsts[-1], int((~is_text).sum()))
    texts = np.empty((firsts[-1], is_text.sum(), 3), np.uint64)

    def parse(at: int) -> bool:
        rows = slice(firsts[at], firsts[at + 1])
        whole = _parse(pieces[at], ord(separator), ord(decimal), is_text, numbers[rows], texts[rows])
        texts[rows, :, :2] += np.uint64(cuts[at])
        return whole

    if not all(in_threads(parse, range(len(pieces)))):
        return None
    frame = pd.DataFrame(numbers, columns=np.flatnonzero(~is_text), copy=False)
    for column, cells in zip(np.flatnonzero(is_text).tolist(), texts.swapaxes(0, 1), strict=True):
        codes, hashes = pd.factorize(cells[:, 2])  # so that a label is decoded once, not once a row
        example = np.empty(len(hashes), np.intp)
        example[codes] = np.arange(len(codes))
        distinct = [content[low:high].decode() or None for low, high in cells[example, :2].tolist()]
        frame.insert(column, column, pd.Categorical(distinct)[codes])
    return frame


@compiled()
def _count_lines(data: np.ndarray) -> int:
    lines = 0
    for at in range(len(data)):
        lines += data[at] == _NEWLINE
    return lines


@compiled()
def _parse(
    data: np.ndarray, separator: int, decimal: int, is_text: np.ndarray, numbers: np.ndarray, texts: np.ndarray
) -> bool:
    """Fill `numbers`, and `texts` with each text's start, end and hash. False at anything irregular."""
    at = np.uint64(0)
    for row in range(len(numbers)):
        numeric = 0
        for column in range(len(is_text)):
            while data[at] == _SPACE:
                at += _ONE
            if is_text[column]:
                stop = _QUOTE if data[at] == _QUOTE else separator
                at += np.uint64(stop == _QUOTE)
                start, hashed = at, _FNV_BASIS
                while data[at] != stop and data[at] != _NEWLINE and data[at] != _RETURN:
                    at, hashed = at + _ONE, (hashed ^ data[at]) * _FNV_PRIME
                for place, part in enumerate((start, at, hashed)):
                    texts[row, column - numeric, place] = part
                if stop == _QUOTE and data[at] != _QUOTE:
                    return False
                at += np.uint64(stop == _QUOTE)
            else:
                value, at = _number(data, at, decimal)
                if not abs(value) < 3e38:
                    return False
                numbers[row, numeric] = value
                numeric += 1
            last = column == len(is_text) - 1
            while last and (data[at] == _SPACE or data[at] == _RETURN):
                at += _ONE
            if data[at] != (_NEWLINE if last else separator):
                return False
            at += _ONE
    return True


@compiled()
def _number(data: np.ndarray, at: Any, decimal: int) -> tuple[float, Any]:
    """The number at this place, or NaN, and the place after it. Its float64 error vanishes in float32."""
    sign = -1.0 if data[at] == _MINUS else 1.0
    at += np.uint64(sign < 0)
    start, mantissa, exponent = at, np.uint64(0), 0
    while _ZERO <= data[at] <= _NINE and mantissa < _FULL:  # a longer integer is left to pandas
        mantissa, at = mantissa * _TEN + np.uint64(data[at] - _ZERO), at + _ONE
    valid = at > start
    if data[at] == decimal:
        at += _ONE
        while _ZERO <= data[at] <= _NINE:
            if mantissa < _FULL:
                mantissa, exponent = mantissa * _TEN + np.uint64(data[at] - _ZERO), exponent - 1
            valid, at = True, at + _ONE
    if data[at] == _LOWER_E or data[at] == _UPPER_E:
        negative = data[at + _ONE] == _MINUS
        at += _ONE + np.uint64(negative or data[at + _ONE] == _PLUS)
        power, valid = 0, valid and _ZERO <= data[at] <= _NINE
        while _ZERO <= data[at] <= _NINE and power < 100:
            power, at = power * 10 + int(data[at] - _ZERO), at + _ONE
        exponent += -power if negative else power
    scale = _POWERS[exponent + 100] if valid and abs(exponent) <= 100 else np.nan
    return sign * mantissa * scale, at
