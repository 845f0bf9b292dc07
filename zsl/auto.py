"""``Auto``: the estimator that chooses its own graph, on held-out seen classes."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from contextlib import AbstractContextManager
from typing import Any

import numpy as np
import pandas as pd
from sklearn.utils import Tags, get_tags
from sklearn.utils.validation import check_is_fitted

from graphs import Engine
from zsl.choice import choose
from zsl.classifiers import svm
from zsl.estimators import AttributeClassifier
from zsl.prediction import attribute_probabilities
from zsl.svm import shared_kernels
from zsl.table import AttributeTable
from zsl.table.names import Name
from zsl.task import Task, Training
from zsl.training import without_z


class Auto(AttributeClassifier):
    """Picks the classifier, the layout, the floor, the variant and the tempering, and sets the gate.

    Each is judged by its log-loss on seen classes that were held out of its training, so the probabilities are
    calibrated for unseen classes. It is used as :class:`DAP` is.

    Parameters
    ----------
    classifier
        The only one to try, or a list. By default the SVMs, and on tables of few columns naive Bayes too.
    blocks, random_state
        For the default classifiers: each feature block's number of columns, and their seed.
    variant
        Further edits, made to the chosen network once it is gated and calibrated.
    gated
        Whether a gate stands between seen and unseen candidates.

    Attributes
    ----------
    choice_
        What was chosen. It prints in words, and ``network_.draw()`` shows it.
    """

    def __init__(
        self,
        table: AttributeTable,
        classifier: Any = None,
        *,
        blocks: Sequence[int] | None = None,
        variant: Any = None,
        candidates: str | Iterable[Name] = "unseen",
        class_priors: Any = None,
        gated: bool = True,
        engine: str | Engine = "exact",
        random_state: int = 0,
    ) -> None:
        self.table = table
        self.classifier = classifier
        self.blocks = blocks
        self.variant = variant
        self.candidates = candidates
        self.class_priors = class_priors
        self.gated = gated
        self.engine = engine
        self.random_state = random_state

    def trials(self) -> pd.DataFrame:
        """Everything that was tried, the best first, with its scores on the held-out seen classes."""
        check_is_fitted(self)
        rows = [(each.graph, each.log_loss, each.accuracy) for each in self.trials_]
        return pd.DataFrame(rows, columns=["graph", "log_loss", "accuracy"]).sort_values("log_loss", ignore_index=True)

    def predict_attributes(self, X: Any) -> np.ndarray:
        """p(aₘ | x) from the chosen classifier, shaped (rows, attributes), before it is tempered or replaced."""
        check_is_fitted(self)
        return attribute_probabilities(without_z(self.stock_), self.task_.table.attributes, self._validated(X), "exact")

    def __sklearn_tags__(self) -> Tags:
        tags = super(AttributeClassifier, self).__sklearn_tags__()
        tags.input_tags = get_tags((self._given() or [svm()])[0]).input_tags
        return tags

    def _given(self) -> list[Any]:
        if isinstance(self.classifier, list | tuple):
            return list(self.classifier)
        return [] if self.classifier is None else [self.classifier]

    def _chosen(self, task: Task, training: Training) -> AttributeClassifier:
        self.choice_, self.trials_ = choose(task, training, self._given(), self.blocks, self.random_state)
        return self._recipe()

    def _recipe(self) -> AttributeClassifier:
        steps = [*self.choice_.edits(), "gate" if self.gated else None, "calibrated", self.variant]
        return self.choice_.estimator(self.table).set_params(variant=steps, class_priors=self.class_priors)

    def _sharing(self) -> AbstractContextManager[None]:
        return shared_kernels()
