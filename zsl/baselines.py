"""What zero-shot methods are measured against: chance, and the paper's two learners that see examples."""

from __future__ import annotations

import copy
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.metrics.pairwise import euclidean_distances

from graphs import Input, Network, Sensor, Table
from zsl.classifiers import svm
from zsl.compiled import spans
from zsl.networks import flat_network
from zsl.sampling import some_of_each
from zsl.table import AttributeTable
from zsl.task import Task


class Chance(ClassifierMixin, BaseEstimator):
    """Every candidate is as likely as another: Figure 2(a), where nothing leads to z."""

    def __init__(self, table: AttributeTable, *, candidates: str | Iterable[Any] = "unseen") -> None:
        self.table = table
        self.candidates = candidates

    def fit(self, X: Any, y: Any) -> Self:
        self.task_ = Task.of(self.table, np.unique(y), self.candidates)
        self.network_ = Network([Input("x"), _uniform(self.task_.candidates)])
        return self

    @property
    def classes_(self) -> np.ndarray:
        return np.array(self.network_.states("z"))

    def predict_log_proba(self, X: Any) -> np.ndarray:
        return self.network_.bind({"x": X}).query("z").log_probs

    def predict_proba(self, X: Any) -> np.ndarray:
        return np.exp(self.predict_log_proba(X))

    def predict(self, X: Any) -> np.ndarray:
        return self.classes_[self.predict_log_proba(X).argmax(1)]


class _FromExamples(Chance):
    """Knows nothing until ``with_examples``. Seen classes that compete bring their training rows."""

    def fit(self, X: Any, y: Any) -> Self:
        rows = np.flatnonzero(np.isin(y, super().fit(X, y).task_.candidates))
        self.X_, self.y_ = np.asarray(X)[rows], np.asarray(y)[rows]
        return self

    def with_examples(self, X: Any, y: Any) -> Self:
        """A copy that tells the candidates apart by these labelled rows."""
        model = copy.copy(self)
        model.network_ = self._learned(np.asarray(X), np.asarray(y))
        return model

    def _learned(self, X: np.ndarray, y: np.ndarray) -> Network:
        raise NotImplementedError


class NearestExample(_FromExamples):
    """The class of the nearest example, with each column scaled by its spread over the seen classes' rows."""

    def fit(self, X: Any, y: Any) -> Self:
        spread = np.std(np.asarray(X)[some_of_each(np.zeros(len(X)), 10_000, np.random.default_rng(0))], axis=0)
        self.scale_ = np.divide(1, spread, out=np.zeros_like(spread), where=spread > 0)
        return super().fit(X, y)

    def _learned(self, X: np.ndarray, y: np.ndarray) -> Network:
        own = some_of_each(self.y_, np.unique(y, return_counts=True)[1].max(), np.random.default_rng(0))
        X, y = np.r_[X, self.X_[own]], np.r_[y, self.y_[own]]
        order = np.argsort(y, kind="stable")
        classes, starts = np.unique(y[order], return_index=True)
        sensor = Sensor("nearest", ("x", "z"), ExampleDistances(X[order] * self.scale_, starts, self.scale_))
        return Network([Input("x"), _uniform(classes), sensor])


class Supervised(_FromExamples):
    """Figure 2(a), trained on examples of the very classes that it is tested on."""

    def __init__(self, table: AttributeTable, classifier: Any = None, *, candidates: Any = "unseen") -> None:
        super().__init__(table, candidates=candidates)
        self.classifier = classifier

    def _learned(self, X: np.ndarray, y: np.ndarray) -> Network:
        X, y = np.r_[X, self.X_], np.r_[y, self.y_]
        table = self.task_.table.select(np.unique(y))
        flat = flat_network(table, table.classes, svm() if self.classifier is None else self.classifier)
        return flat.fit({"x": X, "y": y}).rename({"y": "z"})


@dataclass(frozen=True, eq=False)
class ExampleDistances:
    examples: np.ndarray  # (examples, columns), scaled, class after class
    starts: np.ndarray  # (classes,)
    scale: np.ndarray  # (columns,)

    def log_likelihoods(self, x: np.ndarray) -> np.ndarray:
        """Minus the distance to each class's nearest example."""
        distances = [
            euclidean_distances(np.asarray(x)[span] * self.scale, self.examples) for span in spans(len(x), 1024)
        ]
        return -np.minimum.reduceat(np.concatenate(distances), self.starts, axis=1)


def _uniform(classes: Any) -> Table:
    return Table("z", np.full(len(classes), 1 / len(classes)), states=classes)
