"""The model behind a class's fragment sensors: it turns images into log-likelihoods."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from zsl.fragments.frame import Frame, Images
from zsl.fragments.matching import Fragments, Matches

# The log-odds gained when all of a class's correlations rise by a standard deviation. Its fragments overlap, and
# naive Bayes would count the same pixels many times, so they share this one allowance.
EVIDENCE = 2.5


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


def soft_slopes(variances: np.ndarray, rates: np.ndarray) -> np.ndarray:
    """Slopes that put fragments on one scale, from the variance of each one's correlation in non-class images."""
    deviations = np.sqrt(0.9 * variances + 0.1 * variances.mean() + 1e-4)
    return EVIDENCE / deviations / max(float(np.sum(rates[:, 1] - rates[:, 0])), 0.1 * len(rates))
