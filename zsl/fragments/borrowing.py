"""Cross-generalization: a novel class from one example, by replacing familiar fragments with its own."""

from __future__ import annotations

from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

import numpy as np
from scipy.special import expit

from zsl.fragments.classes import Donor, FragmentClass
from zsl.fragments.detector import Detector, soft_slopes
from zsl.fragments.frame import Mapped, thumbnail
from zsl.fragments.matching import Fragments, scatter
from zsl.fragments.networks import fragment_network
from zsl.fragments.objectness import Objectness

if TYPE_CHECKING:
    from zsl.fragments.bank import FragmentBank

UNIT_RATES = expit([-0.5, 0.5])  # w(1) − w(0) = 1, so the score counts the fragments that fired


@dataclass(frozen=True)
class Borrowing:
    """How a novel class is made. The defaults are the method ``cross``.

    Attributes
    ----------
    fragments
        J, for each example.
    threshold_factor
        If given, the slides' rule: donors are ranked by their correlation S, and a new fragment's threshold is
        this × S. Otherwise donors are ranked by how far S stands above their correlations in non-class images,
        and the threshold is where the new fragment fires in those as often as its donor does.
    overlap
        A place that shares more than this with one already taken (intersection over union) is a duplicate, and
        is taken only when no other overlaps less.
    soft, mirror, objectness
        Whether detections are virtual evidence, whether the object may face the other way, and whether the
        network has the ``object`` sensor.
    unit_weights, random_places
        Ablations: do not borrow the donors' tables, or their places.
    """

    fragments: int = 25
    threshold_factor: float | None = None
    overlap: float = 0.4
    soft: bool = True
    mirror: bool = True
    objectness: bool = True
    unit_weights: bool = False
    random_places: bool = False

    def __post_init__(self) -> None:
        if self.fragments < 1:
            raise ValueError(f"a class needs at least one fragment; got fragments={self.fragments}")

    def learn(self, bank: FragmentBank, examples: Mapped, name: str) -> FragmentClass:
        frame, pool = bank.frame_, bank.donors_
        examples = frame.read(examples)
        found = frame.search(pool.fragments, examples.values)
        merits = pool.standing(found.scores) if self.threshold_factor is None else found.scores
        places = np.concatenate([found.places, np.tile(pool.fragments.boxes[:, 2:], (len(examples), 1, 1))], axis=2)
        nominated = np.array([self._nominate(*each) for each in zip(merits, places, strict=True)])
        sources, chosen = np.arange(len(examples)).repeat(nominated.shape[1]), nominated.ravel()

        boxes, similarities, rates = places[sources, chosen], found.scores[sources, chosen], pool.rates[chosen]
        if self.random_places:
            boxes = scatter(boxes[:, 2:], examples.values.shape[1:], np.random.default_rng([bank.seed, *chosen]))
        fragments = Fragments.cut(examples.values, sources, boxes)
        elsewhere = frame.search(fragments, bank.background_).scores
        if self.threshold_factor is None:
            ranks = np.rint((1 - rates[:, 0]) * (len(elsewhere) - 1)).astype(int)
            thresholds = np.sort(elsewhere, axis=0)[ranks, np.arange(len(ranks))].astype(float)
        else:
            thresholds = self.threshold_factor * similarities.astype(float)
        if self.unit_weights:
            rates = np.tile(UNIT_RATES, (len(rates), 1))

        slopes = soft_slopes(elsewhere.var(0), rates) if self.soft else None
        detector = Detector(frame, fragments, thresholds, rates[:, 0], slopes, self.mirror)
        objectness = None
        if self.objectness:
            objectness = Objectness.fit(frame, bank.layouts_, np.stack([*bank.prototypes_.values()]), examples.values)
        # Noise has no shape, yet its texture matches any furry fragment. So try without the texture too.
        shapes = frame.search(pool.fragments, examples.values - examples.values.mean((1, 2), keepdims=True))
        donors = [(bank[str(pool.owners[j])], int(pool.numbers[j])) for j in chosen]
        return FragmentClass(
            name,
            fragment_network(name, detector, rates, objectness),
            detector,
            bank.held_out_,
            tuple(thumbnail(image, 256) for image in examples.images),
            sources,
            tuple(
                Donor(owner.name, number, float(similarity), owner.patch(number))
                for (owner, number), similarity in zip(donors, similarities, strict=True)
            ),
            min(pool.familiarity(found.scores), pool.familiarity(shapes.scores)),
        )

    def _nominate(self, merits: np.ndarray, boxes: np.ndarray) -> list[int]:
        """The best-matching donors, passing over those that would cut nearly the same patch again."""
        top, left, height, width = boxes.T
        bottom, right, areas = top + height, left + width, height * width
        overlaps, chosen = np.zeros(len(merits)), []
        for _ in range(min(self.fragments, len(merits))):
            fresh = overlaps <= max(self.overlap, overlaps.min())
            chosen.append(j := int(np.where(fresh, merits, -np.inf).argmax()))
            tall = np.maximum(np.minimum(bottom, bottom[j]) - np.maximum(top, top[j]), 0)
            shared = tall * np.maximum(np.minimum(right, right[j]) - np.maximum(left, left[j]), 0)
            overlaps = np.maximum(overlaps, shared / (areas + areas[j] - shared))
            overlaps[j] = np.inf
        return chosen


SLIDES = Borrowing(threshold_factor=1.1, overlap=1, soft=False, mirror=False, objectness=False)
RECIPES = {
    "cross": Borrowing(),
    "cross-unit-weights": Borrowing(unit_weights=True),
    "cross-random-places": Borrowing(random_places=True),
    "cross-2005": SLIDES,
    "unit-weights": replace(SLIDES, unit_weights=True),
    "random-places": replace(SLIDES, random_places=True),
}
