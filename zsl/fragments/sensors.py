"""The models behind a fragment network's sensors: they turn images into log-likelihoods."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from zsl.fragments.frame import Frame, Images
from zsl.fragments.matching import Fragments, Matches

# Log-odds for each standard deviation of evidence. A class's fragments overlap, so they share one allowance.
FRAGMENT_EVIDENCE = 3.5
OBJECT_EVIDENCE = 1.2


@dataclass(frozen=True, eq=False)
class Detector:
    """Searches images for a class's fragments. A fragment fires where its best correlation exceeds its threshold.

    Attributes
    ----------
    thresholds, base_rates
        (fragments,): θ, and how often each fires in non-class images.
    slopes
        (fragments,): the log-likelihood ratio for "present" is slope × (correlation − θ). None for 0/1 detections.
    mirror
        Whether the mirror image is searched too.
    """

    frame: Frame
    fragments: Fragments
    thresholds: np.ndarray
    base_rates: np.ndarray
    slopes: np.ndarray | None = None
    mirror: bool = False

    def search(self, images: Images) -> list[Matches]:
        """The matches in the images, then in their mirror images if those are searched."""
        values = self.frame.read(images).values
        poses = [values, self.frame.maps.mirrored(values)] if self.mirror else [values]
        return [self.frame.search(self.fragments, pose) for pose in poses]

    def log_likelihoods(self, images: Images) -> np.ndarray:
        """(images, fragments × poses × 2), for absent and present. Each pair has expectation 1 in the background."""
        excess = np.stack([found.scores - self.thresholds for found in self.search(images)], axis=2)
        if self.slopes is None:
            logs = np.where(np.stack([excess <= 0, excess > 0], axis=3), 0, -np.inf)
        else:
            logs = np.stack([np.zeros_like(excess), self.slopes[:, None] * excess], axis=3)
        rates = self.base_rates[:, None]
        expected = np.logaddexp(logs[..., 0] + np.log1p(-rates), logs[..., 1] + np.log(rates))
        return (logs - expected[..., None]).reshape(len(logs), -1)


def soft_slopes(non_class_scores: np.ndarray) -> np.ndarray:
    """Slopes that put fragments on one scale, from their (images, fragments) correlations in non-class images."""
    variances = non_class_scores.var(0, dtype=float)
    pooled = (len(non_class_scores) * variances + 4 * variances.mean()) / (len(non_class_scores) + 4)
    return FRAGMENT_EVIDENCE / len(variances) / np.sqrt(pooled + 1e-6)


@dataclass(frozen=True, eq=False)
class Objectness:
    """Evidence that an image shows some object rather than background, whatever its class.

    It is a linear score of the whole map, along the line from the non-class images to the familiar classes.
    """

    frame: Frame
    weights: np.ndarray
    offset: float

    @classmethod
    def fit(cls, frame: Frame, familiar: np.ndarray, non_class: np.ndarray) -> Objectness:
        """From the familiar classes' mean :func:`layout` and the non-class images' maps."""
        others = layout(non_class)
        variances = others.var(0)
        weights = (familiar - others.mean(0)) / (variances + 0.1 * variances.mean() + 1e-12)
        scores, typical = others @ weights, float(familiar @ weights)
        # Few non-class images understate their own spread, so the two means stay within three deviations.
        scale = OBJECT_EVIDENCE / max(float(scores.std()), (typical - float(scores.mean())) / 3, 1e-12)
        return cls(frame, weights * np.float32(scale), -scale * (typical + float(scores.mean())) / 2)

    def log_likelihoods(self, images: Images) -> np.ndarray:
        """(images, 2), for background and object."""
        scores = layout(self.frame.read(images).values) @ self.weights + self.offset
        return np.column_stack([np.zeros(len(scores)), scores])


def layout(values: np.ndarray) -> np.ndarray:
    """(images, 2 × map size): how each map differs from the background's mean, and how strongly, at unit length."""
    flat = unit_rows(values)
    return np.hstack([flat, abs(flat)])


def unit_rows(values: np.ndarray) -> np.ndarray:
    flat = values.reshape(len(values), -1)
    return flat / np.maximum(np.sqrt(np.einsum("ij,ij->i", flat, flat)), 1e-12)[:, None]
