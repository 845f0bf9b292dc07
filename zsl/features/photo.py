"""A photo at the working size, with what several feature types share."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property

import cv2
import numpy as np
from PIL import Image

from zsl.images import ImageLike, read_image

CELL = 4  # pixels; a patch is 4 × 4 cells, and one starts at every cell
PATCH = 4 * CELL
_WIDEST = 4.0  # a longer panorama is squeezed to this ratio


@dataclass(frozen=True, eq=False)
class Photo:
    rgb: np.ndarray  # (height, width, 3) uint8; both sides are multiples of 2 × CELL

    @classmethod
    def read(cls, source: ImageLike, size: int) -> Photo:
        """Scale to the area of a `size` × `size` square, so that resolution does not show in the features."""
        image = read_image(source, at_least=2 * size)
        stretch = np.clip(image.width / image.height, 1 / _WIDEST, _WIDEST) ** 0.5
        width, height = (2 * CELL * max(4, round(side / (2 * CELL))) for side in (size * stretch, size / stretch))
        return cls(np.asarray(image.resize((width, height), Image.Resampling.BICUBIC, reducing_gap=3)))

    @cached_property
    def grey(self) -> np.ndarray:
        return cv2.cvtColor(self.rgb, cv2.COLOR_RGB2GRAY)

    @cached_property
    def half(self) -> Photo:
        return Photo(cv2.resize(self.rgb, None, fx=0.5, fy=0.5, interpolation=cv2.INTER_AREA))

    @cached_property
    def gradient(self) -> tuple[np.ndarray, np.ndarray]:
        """The derivatives along x and along y."""
        return cv2.Sobel(self.grey, cv2.CV_32F, 1, 0), cv2.Sobel(self.grey, cv2.CV_32F, 0, 1)

    @cached_property
    def grey_sift(self) -> np.ndarray:
        return self.sift(self.grey)

    def sift(self, channel: np.ndarray) -> np.ndarray:
        """OpenCV's upright SIFT descriptor of each patch, as RootSIFT: (patches, 128)."""
        # OpenCV's cells are 1.5 times a keypoint's size.
        keypoints = [cv2.KeyPoint(x, y, CELL / 1.5, 0) for y, x in self.centres.tolist()]
        _, descriptors = cv2.SIFT.create(nOctaveLayers=1, sigma=0.9).compute(channel, keypoints)
        return np.sqrt(descriptors / np.maximum(descriptors.sum(axis=1, keepdims=True), 1))

    @cached_property
    def centres(self) -> np.ndarray:
        """The (y, x) of each patch's centre, row by row."""
        height, width = self.grey.shape
        margin = PATCH // 2
        return np.mgrid[margin : height - margin + 1 : CELL, margin : width - margin + 1 : CELL].reshape(2, -1).T
