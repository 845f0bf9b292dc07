"""Fitting a model for use: every class competes, and the unseen ones need no data at all."""

from __future__ import annotations

import re
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from sklearn.base import clone

from zsl.data import Dataset, load_dataset
from zsl.estimators import AttributeClassifier
from zsl.evaluation.metrics import accuracy, per_class_accuracy
from zsl.memory import require_memory
from zsl.methods import Setup, as_methods
from zsl.model import Estimate, Model
from zsl.notes import note
from zsl.rehearsal import LEAST_CLASSES, edited, stock_rehearsals
from zsl.reuse import shared_fits
from zsl.sampling import some_of_each
from zsl.table.names import Name, name_key, nearest
from zsl.training import training_rows


def fit(
    data: Dataset | str | Path,
    method: Any = "auto",
    *,
    classifier: Any = None,
    per_class: int | None = None,
    estimate: bool = True,
    seed: int = 0,
) -> Model:
    """Train on all the rows of the seen classes. Every class of the table is a candidate, through the gate.

    ``method`` and ``classifier`` are as in :func:`zsl.evaluate`, and ``per_class`` caps each class's rows. With
    ``estimate``, the method is also tried on held-out seen classes.
    """
    (chosen,) = as_methods([method])
    if chosen.uses:
        raise ValueError(f"{chosen.name} needs more than training rows ({chosen.uses}); choose a zero-shot method")
    if seed < 0 or (per_class is not None and per_class < 1):
        raise ValueError("the seed must be at least 0, and the rows of a class at least 1")
    dataset = data if isinstance(data, Dataset) else load_dataset(data)
    rows, rng = _training_rows(dataset), np.random.default_rng(seed)
    rows = rows if per_class is None else rows[some_of_each(dataset.y[rows], per_class, rng)]
    setup = Setup(dataset.table, "all", generalized=True, classifier=classifier, seed=seed)
    chosen.estimator(setup)  # a mistake in the options is reported before the long work
    _tell_classes(dataset, dataset.table.select(np.unique(dataset.y[rows])).classes)

    extractor = dataset.extractor and clone(dataset.extractor).fit(dataset.X[rows])
    blocks = dict(extractor.blocks_ if extractor else dataset.blocks)
    is_whole = len(rows) == len(dataset.X)
    require_memory(len(rows), sum(blocks.values()), 0 if is_whole and not extractor else len(rows), classifier)
    X, y = dataset.X if is_whole else dataset.X[rows], dataset.y[rows]
    X = extractor.transform(X) if extractor else X

    with shared_fits():
        estimator = chosen.estimator(replace(setup, blocks=tuple(blocks.values()) or None)).fit(X, y)
        measured = _estimate(estimator, X, y) if estimate and isinstance(estimator, AttributeClassifier) else None
    return Model(estimator, extractor, dataset.blocks, dataset.columns, bool(extractor), chosen.name, measured)


def _training_rows(dataset: Dataset) -> np.ndarray:
    rows = np.flatnonzero(~np.isin(dataset.y, dataset.unseen)) if dataset.train is None else dataset.train
    if (count := len(np.unique(dataset.y[rows]))) < 2:
        raise ValueError(f"attributes are learned from classes that differ, and {count} has rows; add another class")
    if left := len(dataset.X) - len(rows):
        note(f"{left:,} rows are test rows or belong to unseen classes, so they are not trained on")
    return rows


def _tell_classes(dataset: Dataset, seen: tuple[Name, ...]) -> None:
    """A class that is unseen by mistake is the likeliest fault in a user's data, so say which they are."""
    unseen = [name for name in dataset.table.classes if name not in seen]
    if not unseen:
        note("every class of the table has rows, so none is unseen; describe more now, or later with --attributes")
        return
    note(f"the unseen classes are {', '.join(map(str, unseen))}")
    for name in (each for each in unseen if each not in dataset.y):
        meant = nearest(name, seen, cutoff=0.88)
        if meant is not None and _letters(name) != _letters(meant):
            kind = "folder" if dataset.X.ndim == 1 else "label"
            note(f"the table's {name!r} has no data, and is spelled nearly as the {kind} {meant!r}; is it that class?")


def _letters(name: Name) -> str:
    """Names that differ only in a number, or in a letter that stands alone, are meant to differ."""
    return re.sub(r"\d+|\b\w\b", "", name_key(name))


def _estimate(estimator: AttributeClassifier, X: Any, y: np.ndarray) -> Estimate | None:
    """From the rehearsals that the gate was set on, so nothing more is trained. Each has a gate from the others."""
    recipe, task = estimator._recipe(), estimator.task_
    training = training_rows(task, X, task.table.index(y), recipe)
    if len(task.seen) < LEAST_CLASSES or not (staged := edited(stock_rehearsals(task, training), recipe.variant)):
        note(f"accuracy cannot be estimated: holding classes out takes {LEAST_CLASSES} seen classes that differ")
        return None
    figures = []
    for each in staged:
        log_probs, truth, is_unseen = each.generalized
        shares = per_class_accuracy(log_probs, truth)
        sides = (shares[side & ~np.isnan(shares)] for side in (is_unseen, ~is_unseen))
        means = [side.mean() if len(side) else np.nan for side in sides]  # a class with one row has none to spare
        figures.append((len(each.unseen), accuracy(*each.zero_shot), 1 / len(each.unseen), *means))
    return Estimate(len(staged), *pd.DataFrame(figures).mean().tolist())
