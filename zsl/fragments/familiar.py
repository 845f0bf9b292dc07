"""Learning a familiar class from many examples and many non-class images."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from zsl.fragments.frame import Frame
from zsl.fragments.matching import Fragments, random_boxes
from zsl.fragments.selection import best_thresholds, firing_rates, greedy_choice

MAX_SOURCES = 12  # images of a class that candidates are cut from; all of its images judge them


@dataclass(frozen=True, eq=False)
class Familiar:
    """What training found out about one class, and all that a novel class borrows from it."""

    fragments: Fragments
    sources: np.ndarray  # (fragments,): the image that each was cut from
    thresholds: np.ndarray  # (fragments,)
    rates: np.ndarray  # (fragments, 2): p(f | non-class) and p(f | class)
    non_class_scores: np.ndarray  # (non-class images, fragments)


def learn_familiar(
    frame: Frame, examples: np.ndarray, non_class: np.ndarray, candidates: int, count: int, seed: list[int]
) -> Familiar:
    """Cut candidates from the examples' maps, give each its best threshold, and keep the most informative."""
    rng = np.random.default_rng(seed)
    sources = rng.choice(rng.permutation(len(examples))[:MAX_SOURCES], candidates)
    cut = Fragments.cut(examples, sources, random_boxes(examples.shape[1:], frame.maps.sizes, candidates, rng))
    scores = frame.search(cut, np.concatenate([examples, non_class])).scores
    in_class = np.arange(len(scores)) < len(examples)
    thresholds = best_thresholds(scores, in_class)
    fired = scores > thresholds
    kept = greedy_choice(fired, in_class, count)
    return Familiar(
        cut.take(kept),
        sources[kept],
        thresholds[kept],
        firing_rates(fired[:, kept], in_class, sources[kept]),
        scores[len(examples) :, kept],
    )
