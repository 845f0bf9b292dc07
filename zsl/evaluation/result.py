"""What one method predicted on one split."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from zsl.table import AttributeTable
from zsl.table.names import Name

from . import metrics
from .splits import Split

TOP = 3


@dataclass(frozen=True, eq=False, repr=False)
class Result:
    """One run. Every score follows from these fields.

    Attributes
    ----------
    classes
        The candidates, which are the columns of ``log_probs`` (rows, classes).
    rows, truth
        (rows,) of each test row's index in the data set, and of its class's column.
    seconds
        For fitting and predicting. A run is not charged for what an earlier one left it to share.
    uses
        What the method was given beyond the training rows, in words; empty for a zero-shot method.
    chosen
        What the method chose for itself on held-out seen classes, in words.
    attributes
        (rows, attributes) of p(aₘ | x), if that was asked for and the method has attribute detectors.
    model, extractor
        If they were asked for: the fitted estimator, and for photos the transformer that makes its features.
    """

    method: str
    split: Split
    table: AttributeTable
    classes: tuple[Name, ...]
    rows: np.ndarray
    truth: np.ndarray
    log_probs: np.ndarray
    seconds: float
    transductive: bool = False
    uses: str = ""
    chosen: str = ""
    attributes: np.ndarray | None = None
    model: Any = None
    extractor: Any = None

    @property
    def label(self) -> str:
        """The method's name, which always says so if it is transductive."""
        return self.method + " (transductive)" * (self.transductive and "transductive" not in self.method)

    @property
    def is_unseen(self) -> np.ndarray:
        """(classes,) of bool."""
        return np.isin(self.table.index(self.classes), self.table.index(self.split.unseen))

    @property
    def accuracy(self) -> float:
        """The mean over the classes that have test rows."""
        return metrics.accuracy(self.log_probs, self.truth)

    def scores(self) -> dict[str, float]:
        """Every figure that is one number."""
        predicted = self.log_probs, self.truth
        found = {
            "accuracy": self.accuracy,
            f"top_{TOP}": metrics.accuracy(*predicted, TOP),
            "auc": float(self.per_class()["auc"].mean()),
            "log_loss": metrics.log_loss(*predicted),
            "calibration_error": metrics.calibration_error(*predicted),
        }
        if self.split.generalized:
            each = metrics.per_class_accuracy(*predicted)
            seen, unseen = (float(np.nanmean(each[side])) for side in (~self.is_unseen, self.is_unseen))
            found |= {"seen": seen, "unseen": unseen, "harmonic": float(metrics.harmonic_mean(seen, unseen))}
            found["seen_unseen_area"] = self.seen_unseen_curve().area
        if self.attributes is not None:
            found["attribute_auc"] = float(self.attribute_auc().mean())
        return found

    def per_class(self) -> pd.DataFrame:
        """A row for each class that has test rows."""
        is_own = self.truth[:, None] == np.arange(len(self.classes))
        columns = {
            "unseen": self.is_unseen,
            "rows": is_own.sum(0),
            "accuracy": metrics.per_class_accuracy(self.log_probs, self.truth),
            f"top_{TOP}": metrics.per_class_accuracy(self.log_probs, self.truth, TOP),
            "auc": metrics.auc(self.log_probs, is_own),
        }
        return pd.DataFrame(columns, pd.Index(self.classes, name="class"))[is_own.any(0)]

    def predictions(self) -> pd.DataFrame:
        """A row for each test row, under its index in the data set."""
        names = np.array(self.classes)
        columns = {
            "class": names[self.truth],
            "predicted": names[self.log_probs.argmax(1)],
            "probability": np.exp(self.log_probs.max(1)),
            "probability_of_class": np.exp(self.log_probs[np.arange(len(self.truth)), self.truth]),
        }
        return pd.DataFrame(columns, pd.Index(self.rows, name="row"))

    def confusion(self) -> pd.DataFrame:
        """Counts, with a row for each true class."""
        axes = pd.Index(self.classes, name="class"), pd.Index(self.classes, name="predicted")
        return pd.DataFrame(metrics.confusion(self.log_probs, self.truth), *axes)

    def roc(self, name: Name) -> tuple[np.ndarray, np.ndarray]:
        """False-alarm rates and hit rates of one class against the rest."""
        return metrics.roc(self.log_probs, self.truth, int(self.table.select(self.classes).index([name])[0]))

    def reliability(self) -> metrics.Reliability:
        return metrics.reliability(self.log_probs, self.truth)

    def seen_unseen_curve(self) -> metrics.SeenUnseenCurve:
        if not self.split.generalized:
            raise ValueError("Only a generalized run has seen classes to trade against. Pass generalized=True.")
        return metrics.seen_unseen_curve(self.log_probs, self.truth, self.is_unseen)

    def attribute_auc(self) -> pd.Series:
        """Of each bare detector on the unseen classes; NaN for an attribute that is constant over them."""
        if self.attributes is None:
            raise ValueError(f"{self.method} kept no attribute probabilities. Pass attributes=True to evaluate.")
        tested = self.is_unseen[self.truth]
        labels = self.table.values[self.table.index(self.classes)[self.truth[tested]]]
        return pd.Series(metrics.auc(self.attributes[tested], labels), list(self.table.attributes), name="auc")

    def __repr__(self) -> str:
        return f"Result({self.method!r}, {self.split.name}, seed {self.split.seed}: accuracy {self.accuracy:.3f})"
