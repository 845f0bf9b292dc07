"""Local descriptors on a dense grid. Each function gives a float32 row for each patch of a photo."""

from __future__ import annotations

import cv2
import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from zsl.compiled import compiled

from .photo import CELL, PATCH, Photo

_REACH = PATCH // 2
_SPAN = 2 * _REACH
_RINGS, _SECTORS = (2, 4, 6, _REACH), 12  # the rings' bounds in pixels
_NOISE = 25 * 3.0**2  # the squared difference of two 5 × 5 patches that differ by three grey levels


def sift(photo: Photo) -> np.ndarray:
    """Lowe's SIFT, 128 numbers."""
    return photo.grey_sift


def rgsift(photo: Photo) -> np.ndarray:
    """SIFT of the chromaticities r and g and of intensity (van de Sande et al.), 384 numbers."""
    rgb = photo.rgb + np.float32(4)  # or noise would set the colour of black
    red, green, blue = rgb.transpose(2, 0, 1)
    scale = 255 / (red + green + blue)
    chromatic = [photo.sift(np.rint(channel * scale).astype(np.uint8)) for channel in (red, green)]
    return np.hstack([*chromatic, photo.grey_sift])


def surf(photo: Photo) -> np.ndarray:
    """Upright SURF's sums of dx, dy, |dx| and |dy| over 4 × 4 cells (Bay et al.), 64 numbers.

    OpenCV's wheels leave SURF out, for its patent.
    """
    dx, dy = photo.gradient
    responses = cv2.GaussianBlur(np.dstack([dx, dy, np.abs(dx), np.abs(dy)]), (0, 0), CELL / 3)
    cells = cv2.resize(responses, None, fx=1 / CELL, fy=1 / CELL, interpolation=cv2.INTER_AREA)
    patches = sliding_window_view(cells, (4, 4), axis=(0, 1)).reshape(-1, 64)
    return patches / np.maximum(np.linalg.norm(patches, axis=1, keepdims=True), np.float32(8))


def self_similarity(photo: Photo) -> np.ndarray:
    """How like the central 5 × 5 pixels are to those around, in polar bins (Shechtman and Irani), 36 numbers."""
    padded = np.pad(photo.grey, 3, mode="reflect").astype(np.float32)
    least = _least_differences(padded, photo.centres + 3, _polar_bins())
    similarity = np.exp(-least[:, 1:] / np.maximum(least[:, :1], np.float32(_NOISE)))
    return similarity / np.maximum(similarity.max(axis=1, keepdims=True), np.float32(1e-30))


def _polar_bins() -> np.ndarray:
    """The bin of each displacement: 0 next to the centre, 1 to 36 in the rings, -1 beyond."""
    dy, dx = np.mgrid[-_REACH:_REACH, -_REACH:_REACH]
    radius = np.hypot(dy, dx)
    sector = np.rint(np.arctan2(dy, dx) * _SECTORS / (2 * np.pi)).astype(np.intp) % _SECTORS
    bins = 1 + (np.digitize(radius, _RINGS) - 1) * _SECTORS + sector
    return np.select([radius < _RINGS[0], radius < _RINGS[-1]], [0, bins], -1)


@compiled("reassoc", "contract", "nnan")
def _least_differences(grey: np.ndarray, centres: np.ndarray, bins: np.ndarray) -> np.ndarray:
    """Each bin's least sum of squared differences. Bin 0 holds its greatest: the patch's own contrast."""
    result = np.full((len(centres), bins.max() + 1), np.float32(1e30))
    result[:, 0] = 0
    sums = np.empty(_SPAN, np.float32)
    for at in range(len(centres)):
        y, x = centres[at]
        for dy in range(_SPAN):
            for dx in range(_SPAN):
                total = np.float32(0)
                for i in range(5):
                    row = np.uintp(y - _REACH - 2 + dy + i)
                    for j in range(5):
                        centre = grey[np.uintp(y - 2 + i), np.uintp(x - 2 + j)]
                        difference = grey[row, np.uintp(x - _REACH - 2 + j) + np.uintp(dx)] - centre
                        total += difference * difference
                sums[dx] = total
            for dx in range(_SPAN):
                which = bins[dy, dx]
                if which == 0:
                    result[at, 0] = max(result[at, 0], sums[dx])
                elif which > 0:
                    result[at, which] = min(result[at, which], sums[dx])
    return result
