"""DAP and IAP as scikit-learn estimators. Every probability that they give is a query on ``network_``."""

from __future__ import annotations

import copy
from collections.abc import Callable, Iterable, Iterator
from contextlib import AbstractContextManager, nullcontext
from dataclasses import replace
from typing import Any, ClassVar, Self

import numpy as np
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils import Tags, check_consistent_length, column_or_1d, get_tags
from sklearn.utils.validation import check_is_fitted, validate_data

from graphs import Engine, Network, Posterior
from graphs.engines import resolve_engine
from graphs.errors import listing
from zsl.layers import check_outputs, probabilistic
from zsl.networks import dap_network, iap_network
from zsl.notes import note
from zsl.prediction import attribute_probabilities, bound_batches
from zsl.reuse import reused, shared_fits
from zsl.svm import shared_kernels
from zsl.table import AttributeTable
from zsl.table.names import Name, factorize, positions
from zsl.task import Task, Training
from zsl.training import apply_variant, fit_missing, named_like, training_rows, variant_steps, without_z


class AttributeClassifier(ClassifierMixin, BaseEstimator):
    """Recognises classes that have a description in ``table`` but no training rows.

    Parameters
    ----------
    table
        An :class:`AttributeTable` that describes the seen classes and the unseen ones.
    classifier
        Any scikit-learn classifier; by default, calibrated SVMs. One that is fitted already is used as it is.
    variant
        A function from a network to a network, applied in ``fit``, which then learns only the new CPDs. It may
        take the :class:`Task` as a second argument. Also the name of a stock variant, or a list of these.
    candidates
        The classes that compete: "unseen" (the table's classes absent from y), "all", or a list.
    class_priors
        p(z), as weights by class name or in the order of ``classes_``. By default they are equal.
    attribute_priors
        p(aₘ): "empirical" (the mean over the seen classes), one probability such as 0.5, or one for each
        attribute, in order or by name.
    floor
        The least probability that a classifier may give, so that one overconfident output rules no class out.
    engine
        The inference engine, or its name.

    Attributes
    ----------
    network_
        The fitted network: bind it to rows, edit it and query it.
    classes_, seen_
        The candidates, sorted, which are the columns of ``predict_proba``; and the classes of the training rows.
    adapted_
        Whether the network has learned from rows of the candidates, by ``with_examples`` or ``transduced``.
    task_
        The table and the classes that the network was declared from.
    """

    declare: ClassVar[Callable[..., Network]]

    def __init__(
        self,
        table: AttributeTable,
        classifier: Any = None,
        *,
        variant: Any = None,
        candidates: str | Iterable[Name] = "unseen",
        class_priors: Any = None,
        attribute_priors: Any = "empirical",
        floor: float = 1e-3,
        engine: str | Engine = "exact",
    ) -> None:
        self.table = table
        self.classifier = classifier
        self.variant = variant
        self.candidates = candidates
        self.class_priors = class_priors
        self.attribute_priors = attribute_priors
        self.floor = floor
        self.engine = engine

    def fit(self, X: Any, y: Any) -> Self:
        """Train the classifiers on rows of the seen classes, which ``y`` names as the table does."""
        resolve_engine(self.engine)
        variant_steps(self.variant)  # a mistake in either name is reported before the training
        X = self._validated(X, y, reset=True)
        y = column_or_1d(np.asarray(y, dtype=object), warn=True)
        check_consistent_length(X, y)
        table = named_like(AttributeTable(self.table), y)
        rows = table.index(y)
        task = Task.of(table, [table.classes[row] for row in np.unique(rows)], self.candidates).sorted()
        training = training_rows(task, X, rows, self)
        with shared_fits(), self._sharing():
            recipe = self._chosen(task, training)
            self.stock_, self.seen_, self.adapted_ = recipe._stock(task, training), np.array(task.seen), False
            return self._adopt(replace(task, training=replace(training, estimator=recipe)))

    def predict_proba(self, X: Any) -> np.ndarray:
        """p(z | x), shaped (rows, classes_)."""
        return np.concatenate([answer.probs for answer in self._posteriors(X)])

    def predict_log_proba(self, X: Any) -> np.ndarray:
        return np.concatenate([answer.log_probs for answer in self._posteriors(X)])

    def predict(self, X: Any) -> np.ndarray:
        """The most probable candidate for each row: the paper's equation 2."""
        return np.concatenate([self.classes_[answer.log_probs.argmax(1)] for answer in self._posteriors(X)])

    def predict_attributes(self, X: Any) -> np.ndarray:
        """p(aₘ | x), shaped (rows, attributes of the table), before any candidate's description refines it.

        An attribute that a variant removed has a column of NaN. If it replaced all the detectors, these are used.
        """
        check_is_fitted(self)
        bare = without_z(self.network_)
        bare = bare if bare.graph.out_degree("x") else without_z(self.stock_)
        return attribute_probabilities(bare, self.task_.table.attributes, self._validated(X), self.engine)

    def score(self, X: Any, y: Any, sample_weight: np.ndarray | None = None) -> float:
        """Accuracy, as the mean over the classes in ``y``. Those that are not candidates join them."""
        check_is_fitted(self)
        check_consistent_length(X, y, sample_weight)
        (truth, names), model = factorize(y), self
        strangers = [name for name, at in zip(names, positions(names, self.classes_.tolist()), strict=True) if at < 0]
        known = [self.task_.table.classes[row] for row in self.task_.table.index(strangers)]
        if extra := [name for name in dict.fromkeys(known) if name not in self.task_.candidates]:
            note(f"The scored rows hold {listing(extra)}, which join the candidates: this is no zero-shot score.")
            model = self.with_candidates([*self.task_.candidates, *extra])
        columns = positions(names, model.classes_.tolist())[truth]  # −1 for a class that a variant removed
        truth = np.where(columns < 0, len(model.classes_) + truth, columns)
        weights = np.ones(len(truth)) if sample_weight is None else np.asarray(sample_weight, dtype=float)
        is_right = np.concatenate([answer.log_probs.argmax(1) for answer in model._posteriors(X)]) == truth
        hits, totals = (np.bincount(truth, each) for each in (weights * is_right, weights))
        return float((hits[totals > 0] / totals[totals > 0]).mean())

    def with_candidates(self, candidates: str | Iterable[Name]) -> Self:
        """A fitted copy in which other classes of the table compete. Nothing is retrained."""
        check_is_fitted(self)
        return self._retasked(self.task_.table, candidates if isinstance(candidates, str) else list(candidates))

    def with_classes(self, descriptions: Any) -> Self:
        """A fitted copy that also knows these classes, from their descriptions alone. Nothing is retrained.

        ``descriptions`` is a table, a DataFrame, or a dict such as ``{"okapi": {"stripes": 1, "water": 0}}``.
        """
        check_is_fitted(self)
        table = self.task_.table.extend(descriptions)
        new = table.classes[len(self.task_.table.classes) :]
        return self._retasked(table, self.candidates if isinstance(self.candidates, str) else [*self.candidates, *new])

    def with_examples(self, X: Any, y: Any) -> Self:
        """Few-shot: a fitted copy in which labelled rows of some candidates sharpen their descriptions."""
        from zsl.variants.few_shot import few_shot

        check_is_fitted(self)
        check_consistent_length(X, y)
        table = self.task_.table
        if extra := [table.classes[row] for row in np.setdiff1d(table.index(y), table.index(self.classes_))]:
            raise ValueError(f"The examples show {listing(extra)}, which are not candidates. Leave those rows out.")
        return self._adapted(X, lambda bound: few_shot(bound, table.select(self.classes_).index(y)))

    def transduced(self, X: Any) -> Self:
        """Transduction: a fitted copy that has learned by EM from these unlabelled rows, the ones to be predicted."""
        from zsl.variants.transduction import transduced

        return self._adapted(X, transduced)

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags = get_tags(probabilistic(self.classifier)).input_tags
        return tags

    def _chosen(self, task: Task, training: Training) -> AttributeClassifier:
        """The estimator whose parameters declare the network, once whatever must be chosen from the rows is."""
        return self._recipe()

    def _recipe(self) -> AttributeClassifier:
        return self

    def _sharing(self) -> AbstractContextManager[None]:
        """A variant's further classifiers may need the same kernel."""
        return nullcontext() if self.variant is None else shared_kernels()

    def _stock(self, task: Task, training: Training) -> Network:
        classifier = probabilistic(self.classifier)
        stock = self._declared(task, classifier)
        if not stock.unfitted:
            note("The classifier is fitted already, so it is used as it is. To train it afresh, pass a clone.")
            check_outputs(classifier, len(task.seen if "y" in stock else task.table.attributes), training.X)
            return stock
        described = task.table.attributes, task.table.select(task.seen).values
        settings = type(self).declare, classifier, self.floor, training.y, described
        fitted = reused(lambda: fit_missing(stock, training), same=(training.X,), equal=settings)
        return stock.replace(*(fitted[node] for node in stock.unfitted))

    def _adapted(self, X: Any, adapt: Callable[[Network], Network]) -> Self:
        check_is_fitted(self)
        model = copy.copy(self)
        model.network_, model.adapted_ = adapt(self.network_.bind({"x": self._validated(X)})).unbind(), True
        return model

    def _declared(self, task: Task, classifier: Any) -> Network:
        options = {name: getattr(self, name) for name in ("class_priors", "attribute_priors", "floor")}
        return type(self).declare(task.table, task.seen, classifier, candidates=task.candidates, **options)

    def _adopt(self, task: Task) -> Self:
        network = apply_variant(self.stock_, self._recipe().variant, task)
        if (states := network["z"].states) != (ordered := tuple(states[at] for at in np.argsort(states))):
            network = network.restrict("z", ordered)
        self.network_, self.task_ = network, replace(task, training=None)
        self.classes_ = np.array(network.states("z"))
        return self

    def _retasked(self, table: AttributeTable, candidates: str | list[Name]) -> Self:
        if self.adapted_:
            raise ValueError("Change the candidates first, and then call with_examples or transduced on the result.")
        model = copy.copy(self)
        model.table, model.candidates = table, candidates
        task = Task.of(table, self.task_.seen, candidates)
        task = replace(task.sorted(), seen=task.seen)  # what was learned is in this order, even if numbers became text
        if np.ndim(self.class_priors) and not hasattr(self.class_priors, "keys"):
            model.class_priors = dict(zip(self.task_.candidates, self.class_priors, strict=True))
        model.stock_ = self.stock_.edit(remove="z", add=[model._recipe()._declared(task, None)["z"]])
        return model._adopt(replace(task, learned=dict(self.task_.learned)))

    def _validated(self, X: Any, y: Any = "no_validation", reset: bool = False) -> Any:
        """Check the columns only: what the values may be is for the classifier to say."""
        X = X if hasattr(X, "shape") else np.asarray(X)
        if not reset and len(X.shape) == 1 and hasattr(self, "n_features_in_"):
            raise ValueError("X needs a row for each case. Reshape your data: one case is X.reshape(1, -1).")
        validate_data(self, X, y, reset=reset, skip_check_array=True)
        return X

    def _posteriors(self, X: Any) -> Iterator[Posterior]:
        check_is_fitted(self)
        return (bound.query("z", engine=self.engine) for bound in bound_batches(self.network_, self._validated(X)))


class DAP(AttributeClassifier):
    """Direct attribute prediction: a classifier for each attribute. See :class:`AttributeClassifier`."""

    declare = dap_network


class IAP(AttributeClassifier):
    """Indirect attribute prediction: one classifier of the seen classes. See :class:`AttributeClassifier`."""

    declare = iap_network
