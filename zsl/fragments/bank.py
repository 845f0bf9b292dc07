"""The bank of familiar classes, from which novel classes are learned."""

from __future__ import annotations

import copy
import os
import zlib
from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any, Self

import joblib
import numpy as np
from sklearn.base import BaseEstimator
from sklearn.exceptions import NotFittedError
from threadpoolctl import threadpool_limits

from zsl.compiled import thread_count
from zsl.fragments.borrowing import RECIPES, Borrowing
from zsl.fragments.classes import FragmentClass
from zsl.fragments.detector import Detector, soft_slopes
from zsl.fragments.donors import Donors
from zsl.fragments.familiar import Familiar, learn_familiar
from zsl.fragments.frame import Frame, Images, Mapped, thumbnail
from zsl.fragments.maps import FeatureMap, Gradients
from zsl.fragments.networks import fragment_network
from zsl.fragments.objectness import Layouts
from zsl.fragments.sources import Classes, list_classes, read_classes
from zsl.fragments.whitening import Whitening
from zsl.images import image_name
from zsl.notes import note
from zsl.progress import track
from zsl.table.names import suggestion

MIN_BACKGROUND = 4


class FragmentBank(BaseEstimator):
    """Familiar classes, each a set of informative fragments. Fit it once, then learn new classes from one image.

    Parameters
    ----------
    maps
        The feature maps: ``Gradients()`` by default, ``Grey()``, or ``Tokens("facebook/dinov2-small")``.
    fragments, candidates
        How many fragments a familiar class keeps, and how many are tried.
    plain
        Keep to the slides: the maps are not whitened, and familiar classes use 0/1 detections and no mirror image.

    Attributes
    ----------
    classes_
        The familiar classes by name. ``bank[name]`` gives one.
    background_, held_out_
        Three quarters of the non-class images, which train; and the rest, which only set thresholds T.
    """

    def __init__(
        self,
        maps: FeatureMap | None = None,
        *,
        fragments: int = 25,
        candidates: int = 500,
        plain: bool = False,
        seed: int = 0,
    ) -> None:
        self.maps = maps
        self.fragments = fragments
        self.candidates = candidates
        self.plain = plain
        self.seed = seed

    def fit(self, classes: Classes, background: Images) -> Self:
        """Learn the familiar classes.

        ``classes`` is a folder with a subfolder for each, or a mapping from names to images. ``background`` holds
        images of none of them, and may be the name of one of those subfolders.
        """
        if not 1 <= self.fragments <= self.candidates:
            raise ValueError(f"fragments must be from 1 to candidates, {self.candidates}; got {self.fragments}")
        raw = Frame(self.maps or Gradients())
        images, others = read_classes(raw, *list_classes(classes, background, 1, MIN_BACKGROUND))
        held = held_out(len(others))
        frame = raw if self.plain else Frame(raw.maps, Whitening.fit(others.values[~held]))
        others = replace(frame.read(others), images=())
        self.frame_, self.background_, self.held_out_ = frame, others.values[~held], others[held]

        images = {name: frame.read(examples) for name, examples in images.items()}
        settings = self.background_, self.candidates, self.fragments
        tasks = [(frame, examples.values, *settings, seed_of(self.seed, name)) for name, examples in images.items()]
        self.familiar_ = dict(zip(images, fan_out(learn_familiar, tasks, "Learning familiar classes"), strict=True))
        self.classes_ = {name: self._as_class(name, self.familiar_[name], images[name]) for name in images}
        self.donors_ = Donors.pool(self.familiar_)
        self.layouts_ = layouts = Layouts.fit(self.background_)
        self.prototypes_ = {name: layouts.standardised(layouts(each.values).mean(0)) for name, each in images.items()}
        return self

    def learn(self, examples: Images, name: str | None = None, method: str | Borrowing = "cross") -> FragmentClass:
        """A novel class from one image, or several. It is named after the first one's file unless told."""
        self._require_fitted()
        if not isinstance(method, Borrowing) and method not in RECIPES:
            raise ValueError(f"there is no method {method!r}; choose {', '.join(RECIPES)}, or give a Borrowing")
        mapped = self.frame_.read(examples)
        if mapped.blank.any():
            blank = image_name(mapped.images[mapped.blank.argmax()])
            raise ValueError(f"{blank} is blank, so no fragment can be cut from it; use another example")
        if name is None:
            source = examples if isinstance(examples, str | os.PathLike) else mapped.images[0]
            name = Path(source).stem if isinstance(source, str | os.PathLike) else "novel"
        novel = (method if isinstance(method, Borrowing) else RECIPES[method]).learn(self, mapped, str(name))
        if novel.weak:
            note(
                f"the matches for {image_name(mapped.images[0])} are weak: {1 - (novel.familiarity or 0):.0%} of the "
                f"non-class images look more like the familiar classes. {name!r} may be recognised poorly; add "
                "similar classes to the bank, or use an example with the object centred"
            )
        return novel

    def only(self, names: str | Iterable[str]) -> Self:
        """The bank with just these familiar classes. Novel classes learned from it owe nothing to the others."""
        kept = [self[name].name for name in ([names] if isinstance(names, str) else names)]
        if not kept:
            raise ValueError("a bank needs at least one familiar class")
        smaller = copy.copy(self)
        smaller.classes_ = {name: self.classes_[name] for name in kept}
        smaller.familiar_ = {name: self.familiar_[name] for name in kept}
        smaller.prototypes_ = {name: self.prototypes_[name] for name in kept}
        smaller.donors_ = Donors.pool(smaller.familiar_)
        return smaller

    def without(self, *names: str) -> Self:
        """The bank without these familiar classes."""
        gone = {self[name].name for name in names}
        return self.only(name for name in self.classes_ if name not in gone)

    def __getitem__(self, name: str) -> FragmentClass:
        self._require_fitted()
        if str(name) not in self.classes_:
            raise ValueError(f"{name!r} is not a familiar class of this bank{suggestion(name, self.classes_)}")
        return self.classes_[str(name)]

    def __iter__(self) -> Iterator[str]:
        self._require_fitted()
        return iter(self.classes_)

    def _require_fitted(self) -> None:
        if not hasattr(self, "classes_"):
            raise NotFittedError("this bank has no familiar classes yet; call fit(classes, background) first")

    def _as_class(self, name: str, found: Familiar, examples: Mapped) -> FragmentClass:
        slopes = None if self.plain else soft_slopes(found.non_class_scores.var(0), found.rates)
        detector = Detector(self.frame_, found.fragments, found.thresholds, found.rates[:, 0], slopes, not self.plain)
        used, sources = np.unique(found.sources, return_inverse=True)
        pictures = tuple(thumbnail(examples.images[row], 72) for row in used)
        return FragmentClass(
            name, fragment_network(name, detector, found.rates), detector, self.held_out_, pictures, sources
        )


def held_out(count: int) -> np.ndarray:
    """Which of the non-class images are kept for setting thresholds."""
    return np.arange(count) % 4 == 3


def seed_of(seed: int, name: str) -> list[int]:
    """A class's seed follows its name, so that it does not depend on which other classes there are."""
    return [seed, zlib.crc32(name.encode(errors="replace"))]


def fan_out(work: Callable[..., Any], tasks: list[tuple[Any, ...]], description: str, local: bool = False) -> list[Any]:
    """``work(*task)`` for each task, on threads. Unless ``local``, a backend set by the caller takes their place."""
    jobs = thread_count() if local else max(thread_count(), joblib.effective_n_jobs(None))
    with threadpool_limits(1, "blas"):
        run = joblib.Parallel(jobs, "threading" if local else None, return_as="generator", prefer="threads")
        return list(track(run(joblib.delayed(work)(*task) for task in tasks), description, len(tasks)))
