"""Finding the classes and the attributes in a DataFrame or a dict."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Any

import pandas as pd

from zsl.notes import note

from .cells import ANSWERS, require_size
from .names import Name, distinct_key, name_key, require_distinct, spelling

CLASS_HEADERS = frozenset({"class", "classes", "class name", "label", "labels", "name", "target", "y"})
_ATTRIBUTE_HEADERS = frozenset({"attribute", "attributes", "predicate", "predicates", "trait", "feature"})
TRANSPOSED = "the table looks transposed: it needs a row for each class and a column for each attribute"


def class_frame(source: Any, attributes: Sequence[str] = ()) -> pd.DataFrame:
    """A frame indexed by class, with clean and distinct names on both axes.

    A dict that lists the attributes of each class says no to all others, those in `attributes` included.
    """
    if isinstance(source, Mapping):
        frame = _from_dict(source, attributes)
    elif isinstance(source, pd.DataFrame):
        frame = _index_by_class(source)
    else:
        raise ValueError(
            f"an attribute table is made from a DataFrame or a dict, not from {type(source).__name__}; "
            "for a file use AttributeTable.read(path), for an array pd.DataFrame(array, classes, attributes)"
        )
    require_size(*frame.shape)
    if name_key(frame.index.name) in _ATTRIBUTE_HEADERS:
        note(f"the first column is headed {frame.index.name!r}, so {TRANSPOSED}")
    classes: list[Name] = [spelling(name) for name in frame.index]
    if "" in classes:
        empty = frame.isna().all(axis=1).to_numpy()
        if nameless := [at for at, name in enumerate(classes) if name == "" and not empty[at]]:
            raise ValueError(f"row {nameless[0] + 1} of the table has no class name; name it or remove it")
        frame, classes = frame[[name != "" for name in classes]], [name for name in classes if name != ""]
    if not all(isinstance(name, int) for name in classes):
        classes = [str(name) for name in classes]
    columns = [str(spelling(name)) for name in frame.columns]
    if not classes or not columns:
        raise ValueError(
            f"the table has {len(classes)} classes and {len(columns)} attributes; "
            "it needs a row for each class, with the class's name first and then a column for each attribute"
        )
    if "" in columns:
        raise ValueError(f"attribute {columns.index('') + 1} of the table has no name; give it a header")
    require_distinct(classes, "class")
    require_distinct(columns, "attribute")
    return frame.set_axis(pd.Index(classes, dtype=object)).set_axis(pd.Index(columns, dtype=object), axis=1)


def _index_by_class(frame: pd.DataFrame) -> pd.DataFrame:
    """An index of unnamed row numbers gives way to a first column that holds names."""
    if frame.index.name is not None or not pd.api.types.is_integer_dtype(frame.index) or frame.shape[1] < 2:
        return frame
    first = frame.iloc[:, 0]
    names = [name for name in map(spelling, first) if name != ""]
    numbered = isinstance(frame.index, pd.RangeIndex)
    distinct = len(set(names)) == len(names)
    words = not pd.api.types.is_numeric_dtype(first) and any(name_key(n) not in ANSWERS for n in names)
    whole = all(isinstance(name, int) for name in names) and not set(names) <= {0, 1}
    headed = name_key(first.name) in CLASS_HEADERS - {"y"}
    ids = whole and numbered and distinct and isinstance(first.name, str)
    if headed or ids or (words and (numbered or distinct)):
        return frame.iloc[:, 1:].set_axis(pd.Index(first))
    return frame


def _from_dict(source: Mapping[Any, Any], attributes: Sequence[str]) -> pd.DataFrame:
    entries = list(source.values())
    if all(isinstance(entry, Mapping | pd.Series) for entry in entries):  # {class: {attribute: cell}}
        return _from_rows(source, [dict(entry) for entry in entries], attributes=(), missing=None)
    if not all(pd.api.types.is_list_like(entry) and not isinstance(entry, Mapping) for entry in entries):
        raise ValueError('describe every class alike, as in {"zebra": {"stripes": 1, "habitat": "plains"}}')
    listed = [all(isinstance(x, str) and name_key(x) not in ("yes", "no") for x in e) for e in entries]
    headed = name_key(next(iter(source))) in CLASS_HEADERS - {"y"}
    if all(listed) and not headed:  # {class: [the attributes it has]}
        return _from_rows(source, [dict.fromkeys(entry, "yes") for entry in entries], attributes, "no")
    if len({len(entry) for entry in entries}) > 1:
        raise ValueError("the lists in the dict differ in length; write None for an unknown cell")
    if headed or listed[0]:  # {column: [cells]}, as pd.DataFrame takes
        return _index_by_class(pd.DataFrame(source))
    names = attributes if len(attributes) == len(entries[0]) else [f"a{m + 1}" for m in range(len(entries[0]))]
    return pd.DataFrame([list(entry) for entry in entries], index=list(source), columns=list(names))


def _from_rows(
    classes: Mapping[Any, Any], rows: list[dict[Any, Any]], attributes: Sequence[str], missing: str | None
) -> pd.DataFrame:
    spelled: dict[str, Any] = {}
    mentioned = dict.fromkeys([*attributes, *(name for row in rows for name in row)])
    header = {name: spelled.setdefault(distinct_key(name), name) for name in mentioned}
    blank = dict.fromkeys(spelled.values(), missing)
    records = [blank | {header[name]: _joined(cell) for name, cell in row.items()} for row in rows]
    return pd.DataFrame(records, index=list(classes))


def _joined(cell: Any) -> Any:
    """A list of categories, as a sheet would hold it."""
    return ", ".join(map(str, cell)) if isinstance(cell, list | tuple) else cell
