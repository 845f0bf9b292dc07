"""The tables of the field's benchmarks: AwA's and CUB's text files, and xlsa17's MATLAB file."""

from __future__ import annotations

import re
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from .cells import Scale, require_size
from .names import require_distinct, spelling
from .sheets import read_text
from .table import AttributeTable

BINARY = "predicate-matrix-binary.txt"
CONTINUOUS = (
    "predicate-matrix-continuous.txt",
    "class_attribute_labels_continuous.txt",
    "attributes/class_attribute_labels_continuous.txt",
)
SPLITS = "att_splits.mat"
# CUB's archive unpacks attributes.txt beside its main folder.
_ATTRIBUTE_NAMES = ("predicates.txt", "attributes.txt", "attributes/attributes.txt", "../attributes.txt")


def first_file(folder: Path, names: Sequence[str]) -> Path | None:
    """The first of these files that the folder holds."""
    return next((folder / name for name in names if (folder / name).is_file()), None)


def read_names(path: Path) -> list[str]:
    """A name a line. Where the lines are numbered from 1, the numbers give the order and are dropped."""
    lines = [line for line in (str(spelling(line)) for line in read_text(path).splitlines()) if line]
    numbered = {int(found[1]): found[2] for line in lines if (found := re.fullmatch(r"(\d+)\s+(.+)", line))}
    if sorted(numbered) == list(range(1, len(lines) + 1)):
        return [numbered[number] for number in sorted(numbered)]
    return lines


def read_text_files(folder: Path) -> AttributeTable:
    """AwA's or CUB's table: values from the binary matrix if there is one, strengths from the continuous."""
    class_file = first_file(folder, ["classes.txt", "../classes.txt"])
    if class_file is None:
        raise ValueError("classes.txt is missing; it names the rows of the attribute matrix, one a line")
    classes = read_names(class_file)
    attribute_file = first_file(class_file.parent, _ATTRIBUTE_NAMES)
    attributes = read_names(attribute_file) if attribute_file else None
    binary, continuous = (
        _read_matrix(path, classes, attributes) if path else None
        for path in (first_file(folder, [BINARY]), first_file(folder, CONTINUOUS))
    )
    if binary is not None and not np.isin(binary, (0, 1)).all():
        raise ValueError(f"{BINARY} holds numbers other than 0 and 1; strengths go in {CONTINUOUS[0]}")
    return _table(classes, attributes, binary, continuous)


def read_matlab(path: Path, wanted: Sequence[str] | None = None) -> dict[str, Any]:
    """The variables of a MATLAB file."""
    from scipy.io import loadmat
    from scipy.io.matlab import MatReadError

    try:
        with path.open("rb") as file:
            return loadmat(file, variable_names=wanted)
    except (MatReadError, NotImplementedError, ValueError, OSError, TypeError, IndexError) as error:
        raise ValueError(f"{path.name} is not a whole MATLAB file of version 7 or older ({error})") from error


def read_splits_table(path: Path) -> AttributeTable:
    """xlsa17's table. Its ``att`` is scaled class by class, so only ``original_att`` can be thresholded."""
    variables = read_matlab(path, ["allclasses_names", "original_att", "att"])
    matrix = variables.get("original_att", variables.get("att"))
    if matrix is None or "allclasses_names" not in variables:
        raise ValueError(f"{path.name} lacks original_att or allclasses_names, which xlsa17's files have")
    classes = [str(spelling(np.ravel(name)[0])) for name in variables["allclasses_names"].ravel()]
    names = first_file(path.parent, _ATTRIBUTE_NAMES[:2])
    attributes = read_names(names) if names else None
    _require_shape(path, matrix.T, classes, attributes)
    return _table(classes, attributes, None, np.array(matrix.T, dtype=float, order="C"))


def _read_matrix(path: Path, classes: list[str], attributes: list[str] | None) -> np.ndarray:
    require_size(len(classes), len(attributes or ()))
    try:
        matrix = np.loadtxt(read_text(path).splitlines(), ndmin=2)
    except ValueError as error:
        raise ValueError(f"{path.name} is not a matrix of numbers: {str(error).split(';')[0]}") from error
    _require_shape(path, matrix, classes, attributes)
    return matrix


def _require_shape(path: Path, matrix: np.ndarray, classes: list[str], attributes: list[str] | None) -> None:
    expected = len(classes), len(attributes) if attributes else matrix.shape[1]
    if matrix.shape != expected:
        mend = "it looks transposed" if matrix.shape[::-1] == expected else "make them agree"
        raise ValueError(
            f"{path.name} is {matrix.shape[0]} × {matrix.shape[1]}, but {expected[0]} classes and "
            f"{expected[1]} attributes are named; {mend}"
        )


def _table(classes: list[str], attributes: list[str] | None, binary: Any, continuous: Any) -> AttributeTable:
    columns = (binary if continuous is None else continuous).shape[1]
    names = tuple(attributes or (f"a{m + 1}" for m in range(columns)))
    require_distinct(classes, "class")
    require_distinct(names, "attribute")
    if continuous is None:
        return AttributeTable.from_parts(tuple(classes), names, binary, binary, binary, None)
    # AwA marks a missing strength with -1, yet counts it in the mean and as "no" in its binary matrix.
    scale = Scale.of(continuous, names)
    known = np.where(continuous == -1, np.nan, continuous)
    scale = replace(scale, low=min(0.0, float(np.nanmin(known))))
    values = scale.values(continuous) if binary is None else binary
    return AttributeTable.from_parts(tuple(classes), names, values, scale.strengths(known), continuous, scale)
