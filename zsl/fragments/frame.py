"""The common reference frame: from images of any size and mode to feature maps of one shape."""

from __future__ import annotations

import os
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TypeAlias

import numpy as np
from PIL import Image

from zsl.compiled import in_threads, spans, thread_count
from zsl.fragments.maps import FeatureMap, Tokens
from zsl.fragments.matching import Fragments, Matches, match
from zsl.fragments.whitening import Whitening
from zsl.images import ImageLike, image_files, image_name, read_image
from zsl.progress import track

MIN_SIDE = 12  # pixels
_BLANK = 2  # levels of 255 by which a blank image's pixels may differ
_BATCH = 32


@dataclass(frozen=True, eq=False)
class Mapped:
    """Images whose feature maps have been computed. It goes wherever images do, and saves computing them again."""

    frame: Frame
    values: np.ndarray  # (images, rows, columns, channels); all zeros for a blank image, which nothing matches
    images: tuple[ImageLike, ...] = ()  # empty where only the maps are kept

    def __len__(self) -> int:
        return len(self.values)

    @property
    def blank(self) -> np.ndarray:
        return np.logical_not(self.values.any((1, 2, 3)))

    def __getitem__(self, rows: slice | Sequence[int] | np.ndarray) -> Mapped:
        images = tuple(self.images[row] for row in np.arange(len(self))[rows]) if self.images else ()
        return Mapped(self.frame, self.values[rows], images)

    def __repr__(self) -> str:
        return f"<{len(self)} images as {self.frame.maps}>"


Images: TypeAlias = ImageLike | Iterable[ImageLike] | Mapped


@dataclass(frozen=True)
class Frame:
    """Feature maps, perhaps whitened, and the way that fragments are searched in them."""

    maps: FeatureMap
    whitening: Whitening | None = None

    def __post_init__(self) -> None:
        if not all(hasattr(self.maps, name) for name in ("pixels", "sizes", "radius", "absolute", "mirrored")):
            raise ValueError(f"maps must be a feature map, such as Gradients() or Grey(); got {self.maps!r}")

    def read(self, images: Images) -> Mapped:
        """Map one image, several, or a folder of them."""
        mapped = images if isinstance(images, Mapped) else self._compute(as_images(images))
        if mapped.frame is self or mapped.frame == self:
            return mapped
        if mapped.frame != Frame(self.maps):
            raise ValueError("these images were mapped for another bank; give the images themselves")
        assert self.whitening is not None
        values = self.whitening(mapped.values)
        values[mapped.blank] = 0
        return replace(mapped, frame=self, values=values)

    def search(self, fragments: Fragments, values: np.ndarray) -> Matches:
        return match(fragments, values, self.maps.radius, self.maps.absolute)

    def _compute(self, images: Sequence[ImageLike]) -> Mapped:
        def compute(batch: slice) -> np.ndarray:
            pixels = np.array([_resized(image, self.maps.pixels) for image in images[batch]])
            blank = (pixels.max(1).max(1) - pixels.min(1).min(1) <= _BLANK).all(1)
            return self.maps(pixels) * ~blank[:, None, None, None]

        batches = spans(len(images), _BATCH)
        together = 1 if isinstance(self.maps, Tokens) else 4 * thread_count()  # a backbone has its own threads
        rounds = spans(len(batches), together)
        parts = []
        for some in track(rounds, "Mapping images") if len(rounds) > 1 else rounds:
            parts += in_threads(compute, batches[some])
        values = np.concatenate(parts, dtype=np.float32)
        if not 1 <= min(self.maps.sizes) <= max(self.maps.sizes) <= min(values.shape[1:3]):
            raise ValueError(f"fragments of sizes {self.maps.sizes} do not fit maps of {values.shape[1:3]} cells")
        return Mapped(Frame(self.maps), np.ascontiguousarray(values), tuple(images))


def as_images(images: ImageLike | Iterable[ImageLike]) -> list[ImageLike]:
    """A list of one or more images. An array of three axes is one image if the last has at most four channels."""
    if isinstance(images, str | os.PathLike):
        found: list[ImageLike] = [*image_files(images)] if Path(images).is_dir() else [images]
        if not found:
            raise ValueError(f"{images} holds no images: add some, or remove the folder")
        return found
    if isinstance(images, np.ndarray) and images.dtype.kind not in "OU":
        return list(images) if images.ndim == 4 or (images.ndim == 3 and images.shape[2] > 4) else [images]
    found = list(images) if isinstance(images, Iterable) else [images]
    if not found:
        raise ValueError("no images were given")
    return found


def thumbnail(image: ImageLike, side: int) -> np.ndarray:
    """A copy for pictures, at most ``side`` pixels each way."""
    small = read_image(image, side).copy()
    small.thumbnail((side, side))
    return np.asarray(small)


def _resized(source: ImageLike, side: int) -> Image.Image:
    image = read_image(source, 2 * side)
    if min(image.size) < MIN_SIDE:
        raise ValueError(
            f"{image_name(source)} is too small to hold a fragment: it has {image.width} × {image.height} pixels, "
            f"and needs {MIN_SIDE} each way"
        )
    return image.resize((side, side), Image.Resampling.BICUBIC, reducing_gap=4)
