"""The methods that ``zsl evaluate`` knows by name. A new one is a function from a :class:`Setup` to an estimator.

A name may go on with variants and aids, as in ``dap+noisy+calibrated`` or ``auto+5-shot``.
"""

from __future__ import annotations

import re
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import Any

from sklearn.base import clone
from sklearn.pipeline import Pipeline

from graphs.cpds.classifier import FLOOR
from graphs.errors import unknown
from zsl.auto import Auto
from zsl.baselines import Chance, NearestExample, Supervised
from zsl.classifiers import CLASSIFIERS, paper_logistic, paper_svm, svm
from zsl.estimators import DAP, IAP
from zsl.table import AttributeTable
from zsl.table.names import Name
from zsl.training import variant_steps
from zsl.variants.names import IN_FILE, VARIANTS, steps_of


@dataclass(frozen=True)
class Setup:
    """What a method builds its estimator from. ``classifier`` is the user's choice, by name or itself, if any."""

    table: AttributeTable
    candidates: str | tuple[Name, ...] = "unseen"
    generalized: bool = False
    blocks: tuple[int, ...] | None = None
    classifier: Any = None
    engine: Any = "exact"
    seed: int = 0

    @property
    def options(self) -> dict[str, Any]:
        return {"candidates": self.candidates, "engine": self.engine}

    def chosen_classifier(self) -> Any:
        given = "svm" if self.classifier is None else self.classifier
        if isinstance(given, str) and given not in CLASSIFIERS:
            raise unknown("a classifier", given, CLASSIFIERS)
        return CLASSIFIERS[given](self.blocks, self.seed) if isinstance(given, str) else clone(given)


@dataclass(frozen=True)
class Method:
    """An estimator's recipe, and what it is given besides the training rows.

    Attributes
    ----------
    variant
        Edits, or their names, made after the estimator's own.
    gated
        Whether a gate is added when seen and unseen classes compete.
    shots
        So many labelled test rows of each unseen class, or that share of them, go to ``with_examples``.
    transductive
        The unlabelled test rows go to ``transduced``.
    questions, at_random
        A simulated person answers so many questions about each row.
    is_2009, files
        Whether it follows the paper's own recipe; and the contents of the files that its name mentions.
    """

    name: str
    build: Callable[[Setup], Any]
    variant: tuple[Any, ...] = ()
    gated: bool = True
    shots: float = 0
    transductive: bool = False
    questions: int = 0
    at_random: bool = False
    is_2009: bool = False
    files: tuple[bytes, ...] = ()

    def estimator(self, setup: Setup) -> Any:
        """Unfitted."""
        built = self.build(setup)
        model = built[-1] if isinstance(built, Pipeline) else built
        if "variant" not in model.get_params():
            needs_network = self.variant or self.transductive or self.questions
            if needs_network or (self.shots and not hasattr(model, "with_examples")):
                raise ValueError(f"{self.name}: {type(model).__name__} has no attribute network to edit or to aid.")
            return built
        steps = [*([] if model.variant is None else [model.variant]), *self.variant]
        if isinstance(model, Auto):
            model.set_params(gated=model.gated and self.gated and not _has_gate(steps))
        elif setup.generalized and self.gated and not _has_gate(steps):
            steps.append("gate")
        model.set_params(variant=steps or None)
        return built

    @property
    def uses(self) -> str:
        """What makes this more than zero-shot, in words."""
        examples = (
            f"{self.shots:.0%} of the rows" if self.shots < 1 else f"{self.shots} example{'s' * (self.shots > 1)}"
        )
        aids = {
            "the unlabelled test rows (transductive)": self.transductive,
            f"{examples} of each unseen class": self.shots,
            f"{self.questions} answer{'s' * (self.questions > 1)} a row": self.questions,
        }
        return "; ".join(text for text, is_used in aids.items() if is_used)


METHODS: dict[str, Method] = {}


def method(name: str, **traits: Any) -> Callable[[Callable[[Setup], Any]], Callable[[Setup], Any]]:
    """Register a function under a name. ``traits`` are fields of :class:`Method`."""

    def register(build: Callable[[Setup], Any]) -> Callable[[Setup], Any]:
        METHODS[name] = Method(name, build, **traits)
        return build

    return register


@method("dap")
def dap(setup: Setup) -> DAP:
    return DAP(setup.table, setup.chosen_classifier(), **setup.options)


@method("iap")
def iap(setup: Setup) -> IAP:
    return IAP(setup.table, setup.chosen_classifier(), **setup.options)


@method("dap-2009", gated=False, is_2009=True)
def dap_2009(setup: Setup) -> DAP:
    return DAP(setup.table, paper_svm(setup.blocks, setup.seed), floor=FLOOR, **setup.options)


@method("iap-2009", gated=False, is_2009=True)
def iap_2009(setup: Setup) -> IAP:
    return IAP(setup.table, paper_logistic(setup.blocks, setup.seed), floor=FLOOR, **setup.options)


@method("auto-transductive", transductive=True)
@method("auto")
def auto(setup: Setup) -> Auto:
    classifier = None if setup.classifier is None else setup.chosen_classifier()
    return Auto(setup.table, classifier, blocks=setup.blocks, random_state=setup.seed, **setup.options)


@method("eszsl")
def eszsl(setup: Setup) -> IAP:
    return IAP(setup.table, svm(setup.blocks, setup.seed), variant="eszsl+calibrated", **setup.options)


@method("chance")
def chance(setup: Setup) -> Chance:
    return Chance(setup.table, candidates=setup.candidates)


@method("nearest", shots=1)
def nearest(setup: Setup) -> NearestExample:
    return NearestExample(setup.table, candidates=setup.candidates)


@method("supervised", shots=0.5)
def supervised(setup: Setup) -> Supervised:
    return Supervised(setup.table, setup.chosen_classifier(), candidates=setup.candidates)


AIDS: dict[str, Callable[[int], dict[str, Any]]] = {
    "transductive": lambda _: {"transductive": True},
    "no-gate": lambda _: {"gated": False},
    "N-shot": lambda count: {"shots": count},
    "N-questions": lambda count: {"questions": count},
    "N-random-questions": lambda count: {"questions": count, "at_random": True},
}


def named_method(name: str) -> Method:
    """A registered method with any variants and aids. A name that starts with a variant edits ``dap``."""
    first, *rest = steps = steps_of(name, METHODS)
    if first not in METHODS and first.partition("=")[0] not in VARIANTS and ".py" not in first:
        raise unknown("a method", first, [*METHODS, *VARIANTS])
    found, rest = (METHODS[first], rest) if first in METHODS else (METHODS["dap"], steps)
    for step in rest:
        count = re.match(r"[1-9]\d*(?=-)", step)
        if (aid := "N" + step[count.end() :] if count else step) in AIDS and step[0] != "N":
            found = replace(found, **AIDS[aid](int(count[0]) if count else 0))
        elif step.partition("=")[0] in VARIANTS or ".py" in step:
            (edit,) = variant_steps(step)  # a mistake in a name or a file is reported before any training
            in_file = IN_FILE.fullmatch(step)
            path = Path(in_file[1] if in_file else step.partition("=")[2]).expanduser()
            files = (*found.files, path.read_bytes()) if path.is_file() else found.files
            found = replace(found, variant=(*found.variant, edit if in_file else step), files=files)
        else:
            raise unknown("a variant", step, [*VARIANTS, *(each.replace("N", "5") for each in AIDS)])
    return replace(found, name=name)


def as_methods(given: Iterable[Any] | Mapping[str, Any] | str) -> list[Method]:
    """Methods from names, variant functions and estimators, or from a dict that labels them."""
    if isinstance(given, Mapping):
        return [replace(_as_method(each), name=label) for label, each in given.items()]
    found: dict[str, Any] = {}
    for each in given if isinstance(given, Iterable) and not isinstance(given, str) else [given]:
        if found.setdefault(name := _as_method(each).name, each) != each:
            raise ValueError(f"Two methods are called {name!r}. Pass a dict that gives each a label of its own.")
    if not found:
        raise ValueError("Name at least one method.")
    return as_methods(found)


def _as_method(given: Any) -> Method:
    if isinstance(given, Method | str):
        return named_method(given) if isinstance(given, str) else given
    if hasattr(given, "fit"):
        return Method(type(given).__name__, partial(_copy_of, given))
    if not callable(given):
        raise ValueError(f"A method is a name, a variant function or an estimator; got {given!r}.")
    return replace(METHODS["dap"], name=getattr(given, "func", given).__name__, variant=(given,))


def _copy_of(estimator: Any, setup: Setup) -> Any:
    """The split decides the candidates, also of the last step of a pipeline."""
    model = clone(estimator)
    names = [name for name in model.get_params() if name.rpartition("__")[2] == "candidates"]
    return model.set_params(**dict.fromkeys(names, setup.candidates))


def _has_gate(steps: list[Any]) -> bool:
    return VARIANTS["gate"].edit in variant_steps(steps)
