"""Which rows of a data set train, and which test."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from zsl.data import Dataset
from zsl.notes import note
from zsl.sampling import some_of_each
from zsl.table.names import Name, listing

SEEN_TEST_SHARE = 0.2


@dataclass(frozen=True, eq=False)
class Split:
    """Row indices into the data set. ``test`` holds rows of the seen classes only if the split is generalized."""

    name: str
    seed: int
    seen: tuple[Name, ...]
    unseen: tuple[Name, ...]
    train: np.ndarray
    test: np.ndarray
    generalized: bool = False

    @property
    def candidates(self) -> tuple[Name, ...]:
        return self.seen + self.unseen if self.generalized else self.unseen


def make_splits(
    dataset: Dataset,
    *,
    folds: int | None = None,
    seen_only: bool = False,
    generalized: bool = False,
    per_class: int | None = None,
    seed: int = 0,
) -> list[Split]:
    """The data set's own split, or ``folds`` splits that each hold out a consecutive block of the table's classes.

    See :func:`zsl.evaluate` for the options.
    """
    if per_class is not None and per_class < 1:
        raise ValueError(f"--per-class is {per_class}; each class needs at least 1 training row")
    if seed < 0:
        raise ValueError(f"--seed is {seed}; give a whole number that is not negative")
    if seen_only and folds is None:
        raise ValueError("--seen-only makes folds of the seen classes; say how many with --folds")
    table, labels = dataset.table, dataset.table.index(dataset.y)
    own, rows = table.index(dataset.unseen), np.arange(len(labels))
    is_official = folds is None and dataset.train is not None
    if seen_only:
        rows = rows[~np.isin(labels, own)] if dataset.train is None else dataset.train
    elif dataset.train is not None and not is_official:
        note("--folds splits the rows by class, so the data's own training and test rows are pooled")

    splits = []
    for name, unseen in ({"standard": own} if folds is None else _blocks(np.unique(labels[rows]), folds)).items():
        if is_official:
            train, test, test_seen = (
                rows[:0] if part is None else part for part in (dataset.train, dataset.test_unseen, dataset.test_seen)
            )
        else:
            is_unseen = np.isin(labels[rows], unseen)
            train, test, test_seen = rows[~is_unseen], rows[is_unseen], rows[:0]
        _check(dataset, unseen, labels[train], labels[test])
        rng = np.random.default_rng(seed)
        if generalized:
            if not len(test_seen):
                test_seen = train[some_of_each(labels[train], SEEN_TEST_SHARE, rng)]
                train = np.setdiff1d(train, test_seen)
            if not len(test_seen):
                raise ValueError("--generalized tests on rows of the seen classes too, so some class needs two rows")
            test = np.union1d(test, test_seen)
        if per_class is not None:
            train = train[some_of_each(labels[train], per_class, rng)]
        seen, held = (tuple(table.classes[row] for row in np.unique(each)) for each in (labels[train], unseen))
        splits.append(Split(name, seed, seen, held, train, test, generalized))
    return splits


def _blocks(classes: np.ndarray, folds: int) -> dict[str, np.ndarray]:
    if not 2 <= folds <= len(classes) // 2:
        mend = f"give from 2 to {len(classes) // 2}" if len(classes) >= 4 else "folds need at least 4"
        raise ValueError(
            f"--folds {folds}: each fold holds out at least two classes, and {len(classes)} have rows; {mend}"
        )
    return {f"fold {at}": block for at, block in enumerate(np.array_split(classes, folds), 1)}


def _check(dataset: Dataset, unseen: np.ndarray, trained: np.ndarray, tested: np.ndarray) -> None:
    mend = "hold some classes out with --unseen a,b,c or --folds K"
    if not len(unseen):
        raise ValueError(f"there is no unseen class: every class of the table has training rows; {mend}")
    if not len(tested):
        raise ValueError(f"the unseen classes, {listing(dataset.unseen)}, have no rows to test on; {mend}")
    if (count := len(np.unique(trained))) < 2:
        raise ValueError(f"{count} seen class{'es' * (count != 1)} would be left to learn from; hold out fewer classes")
    if len(absent := np.setdiff1d(unseen, tested)):
        note(f"{listing(dataset.table.classes[row] for row in absent)} compete, but have no test rows to be scored on")
    if len(unseen) == 1:
        note("there is only one unseen class, which cannot be missed unless --generalized lets the seen ones compete")
