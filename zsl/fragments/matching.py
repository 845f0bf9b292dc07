"""Fragments, and the search for them in feature maps."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from zsl.compiled import in_threads, spans
from zsl.fragments.correlation import FLAT, match_block

_BLOCK = 64  # images matched together: enough to fill the vectors, few enough to stay in the cache
_WORTH_THREADS = 1 << 22  # template values × images


@dataclass(frozen=True, eq=False)
class Fragments:
    """Patches of feature maps, each with the place that it was cut from.

    Attributes
    ----------
    boxes
        (fragments, 4): top, left, height and width, in cells of the map.
    templates
        The patches end to end, each with mean 0 and norm 1, or all zeros if it is flat.
    """

    boxes: np.ndarray
    templates: np.ndarray

    @classmethod
    def cut(cls, maps: np.ndarray, sources: Sequence[int] | np.ndarray, boxes: np.ndarray) -> Fragments:
        """Cut each box from its source among ``maps``, which is (images, rows, columns, channels)."""
        boxes = np.array(boxes, np.int64).reshape(-1, 4)
        if (boxes < [0, 0, 1, 1]).any() or (boxes[:, :2] + boxes[:, 2:] > maps.shape[1:3]).any():
            raise ValueError(f"every box must lie within the map's {maps.shape[1]} rows and {maps.shape[2]} columns")
        templates = []
        for source, (top, left, height, width) in zip(sources, boxes.tolist(), strict=True):
            patch = maps[source, top : top + height, left : left + width].astype(float).ravel()
            patch -= patch.sum() / patch.size
            spread = patch @ patch
            templates.append(patch * (spread**-0.5 if spread > patch.size * FLAT**2 else 0))
        return cls(boxes, np.concatenate(templates, dtype=np.float32))

    @classmethod
    def join(cls, parts: Sequence[Fragments]) -> Fragments:
        return cls(np.concatenate([part.boxes for part in parts]), np.concatenate([part.templates for part in parts]))

    def __len__(self) -> int:
        return len(self.boxes)

    @property
    def bounds(self) -> np.ndarray:
        """(fragments + 1,): where each template starts, and the last one ends."""
        ends = np.cumsum([0, *(self.boxes[:, 2] * self.boxes[:, 3]).tolist()])
        return ends * (len(self.templates) // ends[-1])

    def take(self, chosen: np.ndarray) -> Fragments:
        bounds = self.bounds
        return Fragments(
            self.boxes[chosen], np.concatenate([self.templates[bounds[j] : bounds[j + 1]] for j in chosen])
        )


class Matches(NamedTuple):
    scores: np.ndarray  # (images, fragments): the highest correlation
    places: np.ndarray  # (images, fragments, 2): the top and left where it is reached


def match(fragments: Fragments, maps: np.ndarray, radius: int, absolute: bool = True) -> Matches:
    """Each fragment's highest normalised cross-correlation within ``radius`` cells of its place, in each map.

    The correlation is Pearson's, over all of a patch's cells and channels, and 0 where either patch is flat.
    """
    maps = np.ascontiguousarray(maps, np.float32)
    corners, sizes, bounds = fragments.boxes[:, :2], fragments.boxes[:, 2:], fragments.bounds
    room = maps.shape[1:3] - sizes
    if radius < 0 or (corners > room).any() or bounds[1] != sizes[0].prod() * maps.shape[3]:
        raise ValueError(f"these fragments cannot be searched within {radius} cells in maps of shape {maps.shape[1:]}")
    first, last = np.maximum(corners - radius, 0), np.minimum(corners + radius, room)
    windows = np.column_stack([sizes, first[:, 0], last[:, 0], first[:, 1], last[:, 1]])
    shape = len(maps), len(fragments)
    found = Matches(np.empty(shape, np.float32), np.empty((*shape, 2), np.int32))

    def search(block: slice) -> None:
        match_block(maps[block], fragments.templates, bounds, windows, absolute, *(out[block] for out in found))

    blocks = spans(len(maps), _BLOCK)
    if len(maps) * len(fragments.templates) > _WORTH_THREADS:
        in_threads(search, blocks)
    else:
        for block in blocks:
            search(block)
    return found


def random_boxes(shape: Sequence[int], sizes: Sequence[int], count: int, rng: np.random.Generator) -> np.ndarray:
    """(count, 4) boxes anywhere in a map of this shape, with heights and widths drawn from ``sizes``."""
    return scatter(rng.choice(sizes, (count, 2)), shape, rng)


def scatter(sizes: np.ndarray, shape: Sequence[int], rng: np.random.Generator) -> np.ndarray:
    """Boxes of these (count, 2) heights and widths, at random places."""
    return np.hstack([rng.integers(np.subtract(shape[:2], sizes) + 1), sizes])
