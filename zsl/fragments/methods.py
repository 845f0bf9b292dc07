"""The one-shot methods that the experiment compares, by name."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Protocol

import numpy as np

from zsl.fragments.bank import FragmentBank
from zsl.fragments.baselines import Nearest, StandAlone
from zsl.fragments.borrowing import RECIPES, Borrowing
from zsl.fragments.frame import Mapped


@dataclass(frozen=True)
class Episode:
    """One chance to learn a class. A method takes only what it is entitled to."""

    name: str
    examples: Mapped  # two images of the class
    non_class: Mapped  # two images of none
    bank: FragmentBank  # without the class
    rng: np.random.Generator


class Scorer(Protocol):
    def score(self, images: Mapped) -> np.ndarray:
        """(images,): higher for the class."""


@dataclass(frozen=True)
class Method:
    """A way to learn from an episode. ``plain`` asks for the slides' bank, on grey pixels unless maps are chosen."""

    learn: Callable[[Episode], Scorer]
    plain: bool = False


def borrowing(recipe: Borrowing, examples: int = 1) -> Method:
    return Method(
        lambda episode: recipe.learn(episode.bank, episode.examples[:examples], episode.name),
        plain=recipe.threshold_factor is not None,
    )


def stand_alone(learner: StandAlone, plain: bool = False) -> Method:
    return Method(lambda episode: learner.learn(episode.examples, episode.non_class, episode.name, episode.rng), plain)


def informed(method: Method) -> Method:
    """A baseline that is handed maps whitened by the bank's non-class images, which it could not know alone."""

    def learn(episode: Episode) -> Scorer:
        read = episode.bank.frame_.read
        return method.learn(replace(episode, examples=read(episode.examples), non_class=read(episode.non_class)))

    return Method(learn)


_NEAREST = Method(lambda episode: Nearest(episode.examples[:1]))

METHODS = {name: borrowing(recipe) for name, recipe in RECIPES.items()} | {
    "cross-two-images": borrowing(Borrowing(), examples=2),
    "stand-alone": stand_alone(StandAlone()),
    "stand-alone-unwhitened": stand_alone(StandAlone(whitening=0)),
    "stand-alone-2005": stand_alone(StandAlone(25, 200, whitening=None, soft=False, mirror=False), plain=True),
    "stand-alone-informed": informed(stand_alone(StandAlone(whitening=None))),
    "nearest": _NEAREST,
    "nearest-informed": informed(_NEAREST),
}
DEFAULT_METHODS = ("cross", "stand-alone", "nearest", "cross-2005", "unit-weights")
REFERENCE = "stand-alone"
