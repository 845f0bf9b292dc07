"""Feature maps: what an image is turned into before fragments are cut from it or searched in it."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cache
from typing import ClassVar, Protocol

import numpy as np

from zsl.backbone import Backbone
from zsl.fragments.orientations import share_out, strongest_gradients


class FeatureMap(Protocol):
    """Turns images into grids of one shape, the common reference frame. Make it a frozen dataclass."""

    @property
    def pixels(self) -> int:
        """The side of the square that images are resized to."""

    @property
    def sizes(self) -> tuple[int, ...]:
        """The heights and widths of fragments, in cells."""

    @property
    def radius(self) -> int:
        """How many cells from its place a fragment is searched."""

    @property
    def absolute(self) -> bool:
        """Whether a patch's negative counts as the same shape."""

    def __call__(self, images: np.ndarray) -> np.ndarray:
        """(images, pixels, pixels, 3) bytes to (images, rows, columns, channels) floats."""

    def mirrored(self, maps: np.ndarray) -> np.ndarray:
        """The maps of the same images, flipped left to right."""


@dataclass(frozen=True)
class Grey:
    """Grey pixels, as in the slides. A cell is a pixel."""

    pixels: int = 48
    sizes: tuple[int, ...] = (16, 24, 32)
    radius: int = 5
    absolute: bool = True

    def __call__(self, images: np.ndarray) -> np.ndarray:
        return (images @ np.array([0.299, 0.587, 0.114], np.float32) / 255)[..., None]

    def mirrored(self, maps: np.ndarray) -> np.ndarray:
        return maps[:, :, ::-1]


@dataclass(frozen=True)
class Gradients:
    """Gradient orientations at two scales, with a little colour and texture, pooled in 12 × 12 soft cells.

    The negative of an orientation map is another shape, so correlations keep their sign.
    """

    sizes: tuple[int, ...] = (4, 6, 8)
    radius: int = 2
    absolute: bool = False

    pixels: ClassVar[int] = 64
    cells: ClassVar[int] = 12
    orientations: ClassVar[tuple[int, int]] = (8, 6)  # at full and at half resolution

    def __call__(self, images: np.ndarray) -> np.ndarray:
        rgb = np.moveaxis(images, 3, 1).astype(np.float32, order="C") / 255
        half = _blur(rgb, 0.8, self.pixels // 2)
        red, green, blue = rgb[:, :1], rgb[:, 1:2], rgb[:, 2:]
        light, chroma = (red + green + blue) / 3, (red - green, (red + green) / 2 - blue)
        colour = np.hstack([self._pool(each) for each in chroma])
        colour_edges = np.sqrt(sum(strongest_gradients(each)[0] for each in chroma))
        fine, coarse = abs(light - _blur(light, 0.7)), abs(_blur(light, 1) - _blur(light, 2))
        # Each group less its typical value, and weighted, so that one correlation can run over all of them.
        groups = [
            0.9 * (self._histograms(rgb, self.orientations[0]) - 0.15),
            0.4 * (self._histograms(half, self.orientations[1]) - 0.19),
            0.2 * (self._pool(light) - 0.5),
            0.3 * np.sign(colour) * abs(colour) ** 0.6,
            0.9 * (np.sqrt(self._pool(colour_edges)) - 0.13),
            0.35 * (np.log((self._pool(fine) + 0.003) / (self._pool(coarse) + 0.003)) + 0.1),
        ]
        return np.moveaxis(np.hstack(groups), 1, 3)

    def mirrored(self, maps: np.ndarray) -> np.ndarray:
        fine, coarse = self.orientations
        order = np.r_[-np.arange(fine) % fine, fine + -np.arange(coarse) % coarse, fine + coarse : maps.shape[3]]
        return maps[:, :, ::-1].take(order, 3)

    def _histograms(self, rgb: np.ndarray, bins: int) -> np.ndarray:
        """The strongest colour's gradient, divided by the local contrast and shared between two orientations."""
        energy, sine, cosine = strongest_gradients(rgb)
        strength = np.sqrt(energy / (_blur(energy, rgb.shape[2] / 8) + 0.04**2))
        return self._pool(share_out(np.arctan2(sine, cosine), strength, bins)) ** 0.7

    def _pool(self, planes: np.ndarray) -> np.ndarray:
        return _blur(planes, planes.shape[2] / self.cells / 2, self.cells)


@dataclass(frozen=True)
class Tokens:
    """A pretrained network's patch tokens, averaged into ``cells`` × ``cells``. Needs the ``backbone`` extra."""

    backbone: str
    pixels: int = 168
    cells: int = 6
    sizes: tuple[int, ...] = (2, 3, 4)
    radius: int = 1
    absolute: bool = False

    def __call__(self, images: np.ndarray) -> np.ndarray:
        batches = Backbone(self.backbone).batches(list(images), self.pixels)
        tokens = np.concatenate([batch.tokens for batch in batches])
        side = tokens.shape[1]
        shares = np.eye(self.cells, dtype=np.float32).repeat(side, 1).reshape(self.cells, side, self.cells).sum(2)
        pooled = np.einsum("ay,bx,nyxc->nabc", shares, shares, tokens, optimize=True)
        return pooled / np.maximum(np.linalg.norm(pooled, axis=3, keepdims=True), 1e-12)

    def embedding(self, maps: np.ndarray) -> np.ndarray:
        """The mean token inside the border. For centred objects it compares better than the class token does."""
        border = self.cells // 6
        return maps[:, border : self.cells - border, border : self.cells - border].mean((1, 2))

    def mirrored(self, maps: np.ndarray) -> np.ndarray:
        """Nearly: a token says what is there, and little about which way it faces."""
        return maps[:, :, ::-1]


MAPS: dict[str, FeatureMap] = {"gradients": Gradients(), "grey": Grey()}


def feature_map(name: str | None = None, backbone: str | None = None) -> FeatureMap | None:
    """The map that a command's options ask for, if any."""
    if name is not None and backbone is not None:
        raise ValueError("a backbone's tokens are the feature maps: give either the maps' name or a backbone")
    if name is not None and name not in MAPS:
        raise ValueError(f"there are no feature maps called {name!r}; choose {' or '.join(MAPS)}")
    return Tokens(backbone) if backbone is not None else MAPS.get(name or "")


def _blur(planes: np.ndarray, sigma: float, side: int | None = None) -> np.ndarray:
    """A Gaussian average of square planes, taken at ``side`` × ``side`` points."""
    size = planes.shape[-1]
    weights = _gaussian(size, side or size, sigma)
    return weights.T @ (planes.reshape(-1, size) @ weights).reshape(*planes.shape[:-1], -1)


@cache
def _gaussian(size: int, side: int, sigma: float) -> np.ndarray:
    centres = (np.arange(side) + 0.5) * size / side - 0.5
    weights = np.exp(-0.5 * ((np.arange(size)[:, None] - centres) / sigma) ** 2)
    weights[weights < 1e-6] = 0  # subnormal numbers are slow
    return (weights / weights.sum(0)).astype(np.float32)
