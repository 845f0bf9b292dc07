"""Other libraries' estimators, through skops. It is slow to import, so only files that hold one import it."""

from __future__ import annotations

import io
import zipfile
from collections.abc import Iterator
from typing import Any

import numpy as np

from graphs.storage.archive import MAX_BYTES, Damaged, check_memory, check_size
from graphs.storage.catalogue import Catalogue
from graphs.storage.trust import dotted, untrusted

# Parts of scikit-learn's estimators that skops does not list. They hold plain values; trees are checked below.
PARTS = frozenset(
    f"sklearn.{name}"
    for name in (
        "calibration._CalibratedClassifier",
        "calibration._SigmoidCalibration",
        "metrics._scorer._PassthroughScorer",
        "model_selection._split.KFold",
        "model_selection._split.StratifiedKFold",
        "neural_network._stochastic_optimizers.AdamOptimizer",
        "neural_network._stochastic_optimizers.SGDOptimizer",
        "tree._tree.Tree",
    )
)


def dump_foreign(values: list[Any], catalogue: Catalogue) -> bytes:
    """One skops file for them all, so that what they share stays shared."""
    from skops import io as skops
    from skops.io.exceptions import UnsupportedTypeException

    kinds = ", ".join(sorted({type(value).__name__ for value in values}))
    for part in _parts(values):
        if _is_ours(part) and (name := catalogue.name_of(type(part))) and not catalogue.entries[name].is_plain:
            raise ValueError(
                f"a {type(part).__name__} cannot be saved inside a {kinds}; save the fitted model itself, such as "
                "a search's best_estimator_, alone or in a Pipeline"
            )
    try:
        data = skops.dumps(values)
    except (UnsupportedTypeException, TypeError, RecursionError) as error:
        raise ValueError(f"the model holds a {kinds}, which cannot be saved: {error}") from error
    if any(name.endswith("<lambda>") for name in skops.get_untrusted_types(data=data)):
        raise ValueError(f"a lambda inside a {kinds} cannot be saved; define that function with def, in a module")
    return data


def load_foreign(data: bytes, catalogue: Catalogue, trusted: set[str]) -> list[Any]:
    try:
        with zipfile.ZipFile(io.BytesIO(data)) as archive:
            size = sum(member.file_size for member in archive.infolist())
    except zipfile.BadZipFile as error:
        raise Damaged(error) from error
    check_size(size, MAX_BYTES, "the file, unpacked,")
    check_memory(size)
    from skops import io as skops

    needed = skops.get_untrusted_types(data=data)
    known = (each for name in needed for each in catalogue.called(name.rpartition(".")[2]).items())
    ours = {dotted(cls) for name, cls in known if catalogue.entries[name].is_plain}
    if strangers := set(needed) - PARTS - ours - trusted:
        raise untrusted(strangers)
    try:
        values = skops.loads(data, trusted=needed)
    except ImportError as error:
        raise ValueError(f"the model holds an estimator that cannot be imported: {error}; install it") from error
    for part in _parts(values):
        _check_trees(part)
    return values


def _is_ours(value: Any) -> bool:
    return type(value).__module__.partition(".")[0] not in ("sklearn", "pandas")


def _parts(value: Any) -> Iterator[Any]:
    """Every instance within a value."""
    waiting, met = [value], set()
    while waiting:
        each = waiting.pop()
        if id(each) in met:
            continue
        met.add(id(each))
        if isinstance(each, dict):
            waiting += each.values()
        elif isinstance(each, list | tuple) or (isinstance(each, np.ndarray) and each.dtype == object):
            waiting += list(each.flat if isinstance(each, np.ndarray) else each)
        elif hasattr(each, "__dict__") and not callable(each):
            waiting += vars(each).values()
            yield each


def _check_trees(estimator: Any) -> None:
    """scikit-learn follows a tree's links and reads its columns without checking their bounds."""
    members = vars(estimator).get("estimators_", ())
    for member in (estimator, *(members.flat if isinstance(members, np.ndarray) else members)):
        if (tree := getattr(member, "__dict__", {}).get("tree_")) is None:
            continue
        if not 0 < tree.node_count == tree.capacity:
            raise Damaged("a decision tree has lost nodes")
        inner = np.flatnonzero(tree.children_left != -1)
        children, columns = np.stack([tree.children_left, tree.children_right])[:, inner], tree.feature[inner]
        width = vars(estimator).get("n_features_in_", tree.n_features)
        if not ((inner < children) & (children < tree.node_count) & (columns >= 0) & (columns < width)).all():
            raise Damaged("a decision tree points outside itself")
