"""The CPDs of Figure 2's layers, from a task and the user's options."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Sequence
from typing import Any

import numpy as np
from sklearn.exceptions import NotFittedError
from sklearn.utils import _safe_indexing
from sklearn.utils.validation import check_is_fitted

from graphs import Classifier, Precomputed, Signature, Table
from graphs.errors import listing, unknown
from zsl.classifiers import svm
from zsl.notes import note
from zsl.platt import PlattScaled
from zsl.table.names import positions
from zsl.task import Task


def attribute_layer(task: Task, classifier: Any, floor: float) -> list[Classifier]:
    """p(aₘ | x) for every attribute, from one shared model. A fitted one has an output for each, in order."""
    model = Precomputed(task.table.attributes) if classifier is None else classifier
    if not is_fitted(model):
        return [Classifier(name, model, "x", floor=floor) for name in task.table.attributes]
    if _predicts_classes(classifier, task):
        raise ValueError(
            f"The fitted classifier predicts classes, such as {listing(classifier.classes_.tolist(), 3)}, but DAP "
            "needs an output for each attribute. Use it with IAP, or pass sklearn.base.clone(classifier) to train it."
        )
    rates = enumerate(task.base_rates().items())
    return [Classifier(name, model, "x", columns=m, base_rate=rate, floor=floor) for m, (name, rate) in rates]


def seen_class_classifier(task: Task, classifier: Any, floor: float) -> Classifier:
    """p(y | x) over the seen classes, each of which is as likely as another before x is seen."""
    model = Precomputed(task.seen) if classifier is None else classifier
    if not is_fitted(model):
        return Classifier("y", model, "x", states=task.seen, floor=floor)
    known = task.table.select(getattr(model, "classes_", task.seen)).classes
    if set(known) != set(task.seen):
        raise ValueError(
            f"The fitted classifier knows {listing(known)}, but the seen classes are {listing(task.seen)}. "
            "To train it afresh, pass sklearn.base.clone(classifier)."
        )
    columns, uniform = [known.index(name) for name in task.seen], np.full(len(known), 1 / len(known))
    return Classifier("y", model, "x", states=task.seen, columns=columns, base_rate=uniform, floor=floor)


def class_layer(task: Task, class_priors: Any, attribute_priors: Any) -> Signature:
    """p(z) ∏ₘ p(aₘ | z) / p(aₘ) over the candidates and the attributes that can be learned."""
    links, informative = task.links(task.candidates), task.informative()
    if constant := [name for name in links if name not in informative]:
        if not informative:
            raise ValueError("No attribute differs among the seen classes, so none can be learned. Add seen classes.")
        note(f"Left out, since they do not vary over the seen classes and so carry no evidence: {listing(constant)}.")
    links = {name: links[name] for name in informative}
    _note_ties(task, links)
    prior = Table("z", _class_priors(task, class_priors), states=task.candidates)
    return Signature(prior, links, _attribute_priors(task, attribute_priors, informative))


def probabilistic(classifier: Any) -> Any:
    """The user's classifier, calibrated if it gives only scores. None stands for the SVMs."""
    if classifier is None:
        return svm()
    if hasattr(classifier, "predict_proba"):
        return classifier
    if not hasattr(classifier, "decision_function") or is_fitted(classifier):
        raise ValueError(
            f"classifier={classifier!r} gives no probabilities. Pass a scikit-learn classifier with "
            "predict_proba, or an unfitted one with decision_function, which is then calibrated."
        )
    return PlattScaled(classifier)


def check_outputs(fitted: Any, needed: int, X: Any) -> None:
    """One output for each attribute, or for each seen class: a classifier of something else is a mistake."""
    outputs = fitted.predict_proba(_safe_indexing(X, slice(1)))
    if (count := len(outputs) if isinstance(outputs, list) else outputs.shape[1]) != needed:
        raise ValueError(
            f"The fitted classifier has {count} outputs, but the network needs {needed}. "
            "To train it afresh, pass sklearn.base.clone(classifier)."
        )


def is_fitted(model: Any) -> bool:
    """Whether a model is ready to predict. One that cannot be fitted is."""
    if not hasattr(model, "fit"):
        return True
    try:
        check_is_fitted(model)
    except NotFittedError:
        return False
    return True


def _predicts_classes(model: Any, task: Task) -> bool:
    """A multi-label classifier numbers its outputs from 0, which a table's classes may do too."""
    labels = getattr(model, "classes_", None)
    if not isinstance(labels, np.ndarray) or labels.ndim != 1 or getattr(model, "multi_output_", False):
        return False
    is_numbering = labels.tolist() == list(range(len(task.table.attributes)))
    if is_numbering and (set(labels.tolist()) != set(task.seen) or getattr(model, "multilabel_", False)):
        return False
    return bool((positions(labels.tolist(), task.table.classes) >= 0).all())


def _note_ties(task: Task, links: dict[str, np.ndarray]) -> None:
    alike = defaultdict(list)
    for name, description in zip(task.candidates, np.nan_to_num(list(links.values()), nan=2).T, strict=True):
        alike[description.tobytes()].append(repr(name))
    if ties := [" = ".join(names) for names in alike.values() if len(names) > 1]:
        note(f"These candidates have identical descriptions, so they tie and the first wins: {'; '.join(ties)}.")


def _class_priors(task: Task, priors: Any) -> np.ndarray:
    """Weights by class name, or one for each candidate in order. Equal by default."""
    if priors is None or (isinstance(priors, str) and priors == "uniform"):
        priors = np.ones(len(task.candidates))
    elif hasattr(priors, "keys"):
        named = dict(zip(task.table.select(list(priors.keys())).classes, dict(priors).values(), strict=True))
        if absent := [name for name in task.candidates if name not in named]:
            raise ValueError(f"class_priors has no weight for {listing(absent)}. Give one for every candidate.")
        priors = [named[name] for name in task.candidates]
    elif isinstance(priors, str):
        raise ValueError(f"class_priors must be 'uniform' or a weight for each candidate; got {priors!r}.")
    weights = np.asarray(priors, dtype=float)
    if weights.shape != (len(task.candidates),) or not (weights.min() >= 0 and 0 < weights.sum() < np.inf):
        raise ValueError(f"class_priors needs a weight, not negative, for each of {listing(task.candidates)}.")
    return weights / weights.sum()


def _attribute_priors(task: Task, priors: Any, linked: Sequence[str]) -> dict[str, float]:
    """ "empirical", one probability for all, one for each attribute in order, or some by name."""
    names = task.table.attributes
    priors = "empirical" if priors is None else priors
    if isinstance(priors, str):
        if priors not in ("empirical", "uniform"):
            raise ValueError(f"attribute_priors must be 'empirical', 'uniform' or probabilities; got {priors!r}.")
        priors = {} if priors == "empirical" else 0.5
    if not hasattr(priors, "keys"):
        if np.shape(priors) not in ((), (len(names),)):
            raise ValueError(f"attribute_priors has shape {np.shape(priors)}, but there are {len(names)} attributes.")
        priors = dict(zip(names, np.broadcast_to(priors, len(names)), strict=True))
    for name, prior in priors.items():
        if name not in names:
            raise unknown("an attribute, but attribute_priors names it", name, names)
        if name in linked and not 0 < prior < 1:
            raise ValueError(f"The prior of {name!r} is {prior}; it must lie strictly between 0 and 1.")
    return {name: float(prior) for name, prior in priors.items() if name in linked}
