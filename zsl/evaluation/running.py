"""One method on one split."""

from __future__ import annotations

import time
from dataclasses import dataclass
from typing import Any

import numpy as np
from sklearn.base import clone

from zsl.data import Dataset
from zsl.memory import require_memory
from zsl.methods import Method, Setup
from zsl.sampling import some_of_each
from zsl.variants import interview

from .result import Result
from .splits import Split


@dataclass(frozen=True)
class Options:
    """The arguments of :func:`zsl.evaluate` that are the same in every run."""

    classifier: Any = None
    engine: Any = "exact"
    attributes: bool = False
    keep_models: bool = False


@dataclass(frozen=True, eq=False)
class Features:
    """A split's rows, taken once for all its methods. An extractor has seen the training photos alone."""

    train: np.ndarray
    test: np.ndarray
    blocks: tuple[int, ...] | None
    extractor: Any = None

    @classmethod
    def of(cls, dataset: Dataset, split: Split, checked_for: Options | None = None) -> Features:
        """With ``checked_for``, a run under those options that cannot be held in memory is refused first."""
        train, test = _taken(dataset.X, split.train), _taken(dataset.X, split.test)
        extractor = None if dataset.extractor is None else clone(dataset.extractor).fit(train)
        if checked_for is not None:
            columns = train.shape[1] if extractor is None else sum(extractor.blocks_.values())
            new_rows = 0 if extractor is None else len(train) + len(test)
            require_memory(len(split.train), columns, new_rows, checked_for.classifier)
        if extractor is None:
            return cls(train, test, tuple(dataset.blocks.values()) or None)
        return cls(extractor.transform(train), extractor.transform(test), tuple(extractor.blocks_.values()), extractor)


def run(dataset: Dataset, split: Split, features: Features, method: Method, options: Options) -> Result:
    """Fit on the training rows, give the model whatever aid the method names, and predict the test rows."""
    start, table, rng = time.perf_counter(), dataset.table, np.random.default_rng(split.seed)
    rows, X, y = split.test, features.test, dataset.y[split.test]
    setup = Setup(
        table, split.candidates, split.generalized, features.blocks, options.classifier, options.engine, split.seed
    )
    model = method.estimator(setup).fit(features.train, dataset.y[split.train])
    if method.shots:
        shown = _examples(y, np.isin(y, split.unseen), method.shots, rng)
        model = model.with_examples(X[shown], y[shown])
        rows, X, y = rows[~shown], X[~shown], y[~shown]
    if method.transductive:
        model = model.transduced(X)
    if method.questions:
        *_, log_probs = interview(model, X, y, method.questions, at_random=method.at_random, seed=split.seed)
    else:
        log_probs = model.predict_log_proba(X)
    seconds = time.perf_counter() - start

    candidates = table.select(model.classes_)
    has_detectors = options.attributes and hasattr(model, "predict_attributes")
    detected = model.predict_attributes(X) if has_detectors else np.nan
    return Result(
        *(method.name, split, table, candidates.classes, rows, candidates.index(y), log_probs, seconds),
        transductive=method.transductive,
        uses=method.uses,
        chosen=str(getattr(model, "choice_", "")),
        attributes=None if np.isnan(detected).all() else np.asarray(detected),
        model=model if options.keep_models else None,
        extractor=features.extractor if options.keep_models else None,
    )


def _taken(X: np.ndarray, rows: np.ndarray) -> np.ndarray:
    """A view, where the rows stand together."""
    return X[rows[0] : rows[-1] + 1] if (np.diff(rows) == 1).all() else X[rows]


def _examples(y: np.ndarray, is_unseen: np.ndarray, shots: float, rng: np.random.Generator) -> np.ndarray:
    """(test rows,) of bool: those that are shown with their labels, and so are not tested."""
    names, counts = np.unique(y[is_unseen], return_counts=True)
    if counts.min() <= max(shots, 1):
        raise ValueError(
            f"the unseen class {names[counts.argmin()].item()!r} has {counts.min()} rows, which leaves none to "
            "test on once its examples are taken; use fewer examples"
        )
    shown = np.zeros(len(y), bool)
    shown[np.flatnonzero(is_unseen)[some_of_each(y[is_unseen], shots, rng)]] = True
    return shown
