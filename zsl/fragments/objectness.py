"""Evidence from the whole image that it shows an object like the familiar ones, rather than background."""

from __future__ import annotations

from dataclasses import dataclass, replace

import numpy as np
from scipy.special import softmax

from zsl.fragments.frame import Frame, Images

SEPARATION = 1.2  # of objects from background, in standard deviations: it turns a score into log-odds
_MOST = 5  # log-odds: however plain it is that there is an object, only fragments say which
_SIMILAR = 0.35  # the share of the weight that goes to the familiar classes most like the example
_CROWDING = 0.4  # the weight against an image for lying close to non-class images
_CLOSE = 10  # how sharply that closeness falls with the cosine


@dataclass(frozen=True, eq=False)
class Layouts:
    """Describes a whole map by how each value differs from the background's, in sign and in size, at unit length."""

    mean: np.ndarray
    scale: np.ndarray
    non_class: np.ndarray  # (images, 2 × map size): the non-class images' own layouts
    crowding_moments: tuple[float, float] = (0, 1)

    @classmethod
    def fit(cls, non_class: np.ndarray) -> Layouts:
        raw = _signs_and_sizes(non_class)
        variances = raw.var(0)
        layouts = cls(raw.mean(0), 1 / np.sqrt(variances + 0.1 * variances.mean() + 1e-12), raw)
        own = layouts(non_class)
        closeness = np.exp(_CLOSE * own @ own.T, dtype=float)
        np.fill_diagonal(closeness, 0)
        crowding = np.log(closeness.sum(1))
        return replace(layouts, non_class=own, crowding_moments=(float(crowding.mean()), float(crowding.std()) + 0.05))

    def __call__(self, maps: np.ndarray) -> np.ndarray:
        return unit_rows((_signs_and_sizes(maps) - self.mean) * self.scale)

    def standardised(self, direction: np.ndarray) -> np.ndarray:
        """The direction, scaled so that non-class images have a standard deviation of about 1 along it."""
        spread = float((self.non_class @ direction).std()) + 0.005 * float(np.linalg.norm(direction))
        return (direction / (spread or 1)).astype(np.float32)

    def crowding(self, layouts: np.ndarray) -> np.ndarray:
        """The log-density of non-class images around each layout, in standard deviations above their own."""
        mean, deviation = self.crowding_moments
        return (np.log(np.exp(_CLOSE * layouts @ self.non_class.T).sum(1)) - mean) / deviation


@dataclass(frozen=True, eq=False)
class Objectness:
    """The model of the ``object`` sensor: how far a layout lies from the background, towards the familiar classes."""

    frame: Frame
    layouts: Layouts
    direction: np.ndarray

    @classmethod
    def fit(cls, frame: Frame, layouts: Layouts, familiar: np.ndarray, examples: np.ndarray) -> Objectness:
        """From the familiar classes' standardised mean layouts, (classes, size), and the examples' maps."""
        shares = _SIMILAR * softmax(layouts(examples) @ familiar.T, axis=1).mean(0) + (1 - _SIMILAR) / len(familiar)
        return cls(frame, layouts, layouts.standardised(shares @ familiar))

    def log_likelihoods(self, images: Images) -> np.ndarray:
        """(images, 2), for background and object, as if their scores were Gaussians ``SEPARATION`` apart."""
        layouts = self.layouts(self.frame.read(images).values)
        scores = layouts @ self.direction - _CROWDING * self.layouts.crowding(layouts)
        log_odds = SEPARATION * (scores - SEPARATION / 2)
        return np.column_stack([np.zeros(len(scores)), _MOST * np.tanh(log_odds / _MOST)])


def unit_rows(values: np.ndarray) -> np.ndarray:
    """Each item flattened, at length 1."""
    flat = values.reshape(len(values), -1)
    return flat / np.maximum(np.sqrt(np.einsum("ij,ij->i", flat, flat)), 1e-12)[:, None]


def _signs_and_sizes(maps: np.ndarray) -> np.ndarray:
    flat = unit_rows(maps)
    return np.hstack([flat, abs(flat)])
