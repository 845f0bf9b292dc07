"""A fitted estimator together with the way from a user's files to its features: what ``zsl fit`` saves."""

from __future__ import annotations

import os
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd
from sklearn.pipeline import Pipeline

from graphs import Network
from zsl.compiled import spans
from zsl.data import Rows, read_unlabelled
from zsl.data.rows import BLOCK, release
from zsl.progress import track
from zsl.saving.variants import VariantNeeded
from zsl.table import AttributeTable
from zsl.table.names import Name, listing, positions, suggestion

if TYPE_CHECKING:
    from zsl.reasons import Reasons

BATCH_ROWS, BATCH_CELLS, BATCH_PHOTOS = 16_384, 2**24, 1024


@dataclass(frozen=True)
class Estimate:
    """Mean per-class accuracies, over ``folds`` trials in which some seen classes were held out as if unseen.

    Attributes
    ----------
    among_unseen, chance
        On the held-out classes when only they compete; and what guessing among them gives.
    unseen, seen
        When all compete: on the held-out classes, and on fresh rows of the others.
    """

    folds: int
    held_out: float  # classes in a fold, on average
    among_unseen: float
    chance: float
    unseen: float
    seen: float


@dataclass(frozen=True, eq=False, repr=False)
class Model:
    """Predicts for a feature file, a DataFrame, an array, a photo or a folder of photos.

    Attributes
    ----------
    estimator, extractor
        The fitted estimator; and the fitted transformer before it, if there is one.
    blocks, columns, photos
        What the training data was like. New columns are lined up with it by name.
    estimate
        Its accuracy on held-out seen classes, if that was measured.
    """

    estimator: Any
    extractor: Any = None
    blocks: dict[str, int] = field(default_factory=dict)
    columns: tuple[str, ...] | None = None
    photos: bool = False
    method: str = ""
    estimate: Estimate | None = None

    @classmethod
    def of(cls, saved: Any) -> Model:
        """The same interface for a bare estimator, a pipeline that ends in one, or a network from x to z."""
        if isinstance(saved, Model):
            return saved
        if isinstance(saved, Network) and "x" in saved and "z" in saved:
            return cls(Queried(saved))
        extractor, estimator = (saved[:-1] or None, saved[-1]) if isinstance(saved, Pipeline) else (None, saved)
        if not hasattr(estimator, "predict_log_proba"):
            raise ValueError(f"it holds a {type(saved).__name__}, which does not predict classes from rows")
        if not hasattr(estimator, "classes_"):
            raise ValueError(f"its {type(estimator).__name__} is not fitted; call fit before saving it")
        first = estimator if extractor is None else extractor[0]
        width, names = getattr(first, "n_features_in_", None), getattr(first, "feature_names_in_", None)
        columns = None if names is None else tuple(names)
        return cls(estimator, extractor, {BLOCK: width} if width else {}, columns, photos=hasattr(first, "blocks_"))

    @property
    def classes_(self) -> np.ndarray:
        """The candidates, which are the columns of ``predict_proba``."""
        return self.estimator.classes_

    @property
    def network_(self) -> Network:
        if not hasattr(self.estimator, "network_"):
            raise ValueError(f"a {type(self.estimator).__name__} has no network to explain or draw")
        return self.estimator.network_

    def read(self, source: Any) -> Rows:
        """The rows, checked and lined up. An ``.npy`` file stays on disk, and photos are only listed."""
        if isinstance(source, Rows):
            return source
        if self.photos and not isinstance(source, str | os.PathLike):
            photos = np.fromiter(source, object)
            return Rows(photos, names=[*map(str, photos)] if all(isinstance(p, str | Path) for p in photos) else None)
        return read_unlabelled(source, blocks=self.blocks, columns=self.columns, photos=self.photos)

    def features(self, X: np.ndarray) -> Any:
        """What the estimator takes, for some of the rows that :meth:`read` gave."""
        first = self.estimator if self.extractor is None else self.extractor
        given = pd.DataFrame(X, columns=first.feature_names_in_) if hasattr(first, "feature_names_in_") else X
        return given if self.extractor is None else self.extractor.transform(given)

    def batches(self, source: Any) -> Iterator[np.ndarray]:
        """Log-probabilities (rows, classes_) for a batch of rows at a time, in bounded memory."""
        X = self.read(source).X
        step = BATCH_PHOTOS if self.photos else min(BATCH_ROWS, BATCH_CELLS // max(X.shape[1], len(self.classes_)))
        parts = spans(len(X), step)
        for span in track(parts, "Predicting") if len(parts) > 1 else parts:
            yield self.estimator.predict_log_proba(self.features(X[span]))
            release(X)

    def predict_proba(self, source: Any) -> np.ndarray:
        """(rows, classes_)"""
        return np.exp(np.concatenate(list(self.batches(source))))

    def predict(self, source: Any) -> np.ndarray:
        """The most probable class of each row."""
        return np.concatenate([self.classes_[logs.argmax(1)] for logs in self.batches(source)])

    def explain(self, source: Any, row: int = 0, state: Any = None, against: Any = None) -> Reasons:
        """Why one row, counted from 0, is ``state`` rather than ``against``: by default, the two likeliest."""
        from zsl.reasons import explain

        X = self.features(self.read(source).X[[row]])
        pair = [None if name is None else among([name], self.classes_.tolist())[0] for name in (state, against)]
        return explain(self.estimator if hasattr(self.estimator, "network_") else self, X, *pair)[0]

    def with_candidates(self, candidates: str | Iterable[Name]) -> Model:
        """A copy in which "unseen", "all" or the listed classes compete. Nothing is retrained."""
        wanted = candidates if isinstance(candidates, str) else list(candidates)
        if not wanted:
            raise ValueError("no candidate is named; give unseen, all, or some classes")
        if not hasattr(self.estimator, "with_candidates"):
            raise ValueError(f"a {type(self.estimator).__name__} cannot change its candidates")
        try:
            return replace(self, estimator=self.estimator.with_candidates(wanted))
        except VariantNeeded:  # a shortlist needs no function: it is the posterior given the shortlist
            task = self.estimator.task_
            names = task.of(task.table, task.seen, wanted).candidates
            if (positions(names, self.classes_.tolist()) < 0).any():
                raise
            shortlist = Queried(self.network_, self.estimator.engine).with_candidates(names)
            return replace(self, estimator=shortlist)

    def with_classes(self, descriptions: Any) -> Model:
        """A copy that also knows the classes of a table, a table's file, a DataFrame or a dict."""
        if not hasattr(self.estimator, "with_classes"):
            raise ValueError("this model keeps no attribute table, so classes cannot be added to it")
        if isinstance(descriptions, str | os.PathLike):
            from zsl.table.sheets import reading

            with reading(Path(descriptions)):
                return self.with_classes(AttributeTable.read(descriptions))
        return replace(self, estimator=self.estimator.with_classes(descriptions))

    def __repr__(self) -> str:
        kind = self.method or type(self.estimator).__name__
        return f"<Model {kind} for {'photos' if self.photos else 'rows'} of {listing(self.classes_.tolist(), 5)}>"


@dataclass(frozen=True, eq=False)
class Queried:
    """A bare network in an estimator's place: its answer is the posterior of z."""

    network_: Network
    engine: Any = "exact"

    @property
    def classes_(self) -> np.ndarray:
        return np.array(self.network_.states("z"))

    def predict_log_proba(self, X: Any) -> np.ndarray:
        return self.network_.bind({"x": X}).query("z", engine=self.engine).log_probs

    def with_candidates(self, candidates: str | Iterable[Name]) -> Queried:
        if isinstance(candidates, str):
            raise ValueError("a bare network does not know which classes are seen; list the candidates by name")
        states = self.network_.states("z")
        kept = set(among(candidates, states))
        return replace(self, network_=self.network_.restrict("z", [state for state in states if state in kept]))


def among(names: Iterable[Name], candidates: Any) -> list[Name]:
    """The candidates that these names, in any spelling, stand for."""
    found = positions(names := list(names), candidates)
    if (found < 0).any():
        name = names[found.argmin()]
        raise ValueError(f"{name!r} is not a candidate{suggestion(name, candidates)}; they are {listing(candidates)}")
    return [candidates[at] for at in found]
