"""Learners that know no familiar class: the slides' stand-alone learner, and whole-image similarity."""

from __future__ import annotations

from dataclasses import dataclass, replace

import numpy as np

from zsl.fragments.classes import FragmentClass
from zsl.fragments.detector import Detector, soft_slopes
from zsl.fragments.frame import Frame, Mapped, thumbnail
from zsl.fragments.matching import Fragments, random_boxes
from zsl.fragments.networks import fragment_network
from zsl.fragments.objectness import unit_rows
from zsl.fragments.whitening import Whitening


@dataclass(frozen=True)
class StandAlone:
    """Fragments from a few class images and as few non-class images. The defaults are tuned for two of each.

    So few images tie on mutual information, so candidates are ranked by the gap between their correlations in the
    other class images and in the non-class images. Each threshold lies midway.

    Attributes
    ----------
    whitening
        The power of a whitening learned from these few images. 0 only centres each channel, and None takes the
        maps as they come.
    """

    fragments: int = 60
    candidates: int = 60
    whitening: float | None = 0.25
    soft: bool = True
    mirror: bool = True

    def learn(self, examples: Mapped, non_class: Mapped, name: str, rng: np.random.Generator) -> FragmentClass:
        frame, count = examples.frame, len(examples)
        if count < 2:
            raise ValueError("the stand-alone learner needs two examples: one to cut from, and one to judge by")
        if self.whitening is not None:
            both = np.concatenate([examples.values, non_class.values])
            frame = Frame(frame.maps, Whitening.fit(both, self.whitening, by_place=False))
        examples, non_class = frame.read(examples), replace(frame.read(non_class), images=())

        sources = np.arange(self.candidates) % count
        boxes = random_boxes(examples.values.shape[1:], frame.maps.sizes, self.candidates, rng)
        cut = Fragments.cut(examples.values, sources, boxes)
        scores = frame.search(cut, np.concatenate([examples.values, non_class.values])).scores.astype(float)
        inside = scores[:count].mean(0, where=np.arange(count)[:, None] != sources)
        outside = scores[count:].mean(0)
        kept = np.argsort(outside - inside, kind="stable")[: self.fragments]

        rates = np.tile([1 / (len(non_class) + 2), (count + 1) / (count + 2)], (len(kept), 1))  # Laplace's rule
        slopes = soft_slopes(np.full(len(kept), outside.var()), rates) if self.soft else None
        detector = Detector(frame, cut.take(kept), (inside + outside)[kept] / 2, rates[:, 0], slopes, self.mirror)
        pictures = tuple(thumbnail(image, 256) for image in examples.images)
        return FragmentClass(
            name, fragment_network(name, detector, rates), detector, non_class, pictures, sources[kept]
        )


@dataclass(frozen=True, eq=False)
class Nearest:
    """The cosine between whole maps, or their ``embedding`` if they have one, with the example or its mirror image."""

    example: Mapped

    def score(self, images: Mapped) -> np.ndarray:
        frame, values = self.example.frame, self.example.values
        embed = getattr(frame.maps, "embedding", np.asarray)
        poses = unit_rows(embed(np.concatenate([values, frame.maps.mirrored(values)])))
        return (unit_rows(embed(frame.read(images).values)) @ poses.T).max(1)
