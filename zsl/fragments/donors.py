"""The pool of familiar fragments that novel classes borrow from."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from zsl.fragments.familiar import Familiar
from zsl.fragments.matching import Fragments

_BEST = 25  # the matches that say how familiar an image is


@dataclass(frozen=True, eq=False)
class Donors:
    """Every familiar class's fragments in one row, with how well they match non-class images.

    Attributes
    ----------
    owners, numbers
        (fragments,): each one's class, and its number there.
    means, deviations
        (fragments,): of its correlation in non-class images.
    non_class_strengths
        (non-class images,): the mean standing of each one's best matches.
    """

    fragments: Fragments
    owners: np.ndarray
    numbers: np.ndarray
    rates: np.ndarray
    means: np.ndarray
    deviations: np.ndarray
    non_class_strengths: np.ndarray

    @classmethod
    def pool(cls, classes: Mapping[str, Familiar]) -> Donors:
        counts = [len(each.fragments) for each in classes.values()]
        scores = np.hstack([each.non_class_scores for each in classes.values()])
        means, deviations = scores.mean(0), scores.std(0) + 1e-3
        return cls(
            Fragments.join([each.fragments for each in classes.values()]),
            np.repeat(list(classes), counts),
            np.concatenate([np.arange(count) for count in counts]),
            np.concatenate([each.rates for each in classes.values()]),
            means,
            deviations,
            _strengths((scores - means) / deviations),
        )

    def standing(self, scores: np.ndarray) -> np.ndarray:
        """(images, fragments) correlations, as standard deviations above those of non-class images."""
        return (scores - self.means) / self.deviations

    def familiarity(self, scores: np.ndarray) -> float:
        """The share of non-class images whose best matches are weaker than these (images, fragments) correlations."""
        return float(np.mean(self.non_class_strengths < _strengths(self.standing(scores)).mean()))


def _strengths(standing: np.ndarray) -> np.ndarray:
    return np.sort(standing, axis=1)[:, -_BEST:].mean(1)
