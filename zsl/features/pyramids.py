"""Histograms over the 21 cells of a 1×1, 2×2, 4×4 spatial pyramid (Lampert et al., section 4.2)."""

from __future__ import annotations

import numpy as np

from .photo import Photo

CELLS = 21
COLOURS = 128
ORIENTATIONS = 12


def colour(photo: Photo) -> np.ndarray:
    """RGB histograms with 4 × 8 × 4 bins; the eye is most sensitive to green."""
    red, green, blue = photo.rgb.transpose(2, 0, 1)
    return _pyramid(_finest((red >> 6) * 32 + (green >> 5) * 4 + (blue >> 6), None, COLOURS))


def phog(photo: Photo) -> np.ndarray:
    """Gradient orientations from 0° to 180°, weighted by magnitude and shared between the two nearest bins."""
    dx, dy = photo.gradient
    position = np.arctan2(dy, dx) * np.float32(ORIENTATIONS / np.pi)
    lower = np.floor(position)
    magnitude, share, bins = np.sqrt(dx * dx + dy * dy), position - lower, lower.astype(np.intp)
    below = _finest(bins % ORIENTATIONS, magnitude * (1 - share), ORIENTATIONS)
    return _pyramid(below + _finest((bins + 1) % ORIENTATIONS, magnitude * share, ORIENTATIONS))


def _finest(bins: np.ndarray, weights: np.ndarray | None, count: int) -> np.ndarray:
    """The (4, 4, count) histograms of an image of bin numbers."""
    rows, columns = (np.arange(side) * 4 // side for side in bins.shape)
    cells = (rows[:, None] * 4 + columns) * count + bins
    return np.bincount(cells.ravel(), None if weights is None else weights.ravel(), 16 * count).reshape(4, 4, -1)


def _pyramid(finest: np.ndarray) -> np.ndarray:
    """All 21 cells, coarsest first. Each sums to 1, or to 0 where it has no gradient."""
    halves = finest.reshape(2, 2, 2, 2, -1).sum(axis=(1, 3)).reshape(4, -1)
    cells = np.vstack([halves.sum(axis=0), halves, finest.reshape(16, -1)])
    return (cells / np.maximum(cells.sum(axis=1, keepdims=True), 1e-12)).ravel()
