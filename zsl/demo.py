"""A zero-shot task that needs no download: accented letters, rendered from the fonts that matplotlib ships.

Unicode describes each letter as a base letter and an accent, and those are the attributes.
"""

from __future__ import annotations

import unicodedata
from pathlib import Path

import matplotlib
import numpy as np
from PIL import Image, ImageDraw, ImageFilter, ImageFont

from zsl.data import Dataset
from zsl.table import AttributeTable

BASES = "aceinorsuyz"
ACCENTS = {
    "grave": "\u0300",
    "acute": "\u0301",
    "circumflex": "\u0302",
    "tilde": "\u0303",
    "macron": "\u0304",
    "dot above": "\u0307",
    "diaeresis": "\u0308",
    "caron": "\u030c",
    "dot below": "\u0323",
    "ogonek": "\u0328",
}
FONTS = [
    *(f"DejaVuSans{style}" for style in ("", "-Bold", "-Oblique", "Mono", "Mono-Bold")),
    *(f"DejaVuSerif{style}" for style in ("", "-Bold", "-Italic")),
]
IMAGE_SHAPE = (28, 20)
OVERSAMPLING = 2


def letters(per_class: int = 40, unseen: int = 10, noise: float = 0.04, seed: int = 0) -> Dataset:
    """Rendered images of accented letters, as rows of ``IMAGE_SHAPE`` pixels, with some letters unseen.

    The unseen letters are drawn at random, but each one's base and accent still occur in two seen letters. More
    ``noise``, the pixels' standard deviation, makes the task harder.
    """
    rng = np.random.default_rng(seed)
    parts = {
        letter: {"base": base, "accent": accent}
        for base in BASES
        for accent, mark in ACCENTS.items()
        if len(letter := unicodedata.normalize("NFC", base + mark)) == 1
    }
    seen = dict(parts)
    for letter in rng.permutation(list(parts)).tolist():
        kin = [sum(other[kind] == part for other in seen.values()) for kind, part in parts[letter].items()]
        if len(parts) - len(seen) < unseen and min(kin) > 2:
            del seen[letter]

    folder = Path(matplotlib.get_data_path(), "fonts", "ttf")
    fonts = [ImageFont.truetype(folder / f"{name}.ttf", 21 * OVERSAMPLING) for name in FONTS]
    y = np.repeat(list(parts), per_class)
    X = np.array([_render(letter, fonts[rng.integers(len(fonts))], rng).ravel() for letter in y])
    X = (X + rng.normal(0, noise, X.shape)).clip(0, 1).astype(np.float32)
    held_out = tuple(letter for letter in parts if letter not in seen)
    return Dataset(X, y, AttributeTable(parts), {"pixels": X.shape[1]}, unseen=held_out)


def _render(letter: str, font: ImageFont.FreeTypeFont, rng: np.random.Generator) -> np.ndarray:
    """Ink from 0 to 1, a little shifted, turned and blurred."""
    height, width = (OVERSAMPLING * side for side in IMAGE_SHAPE)
    image = Image.new("L", (width, height))
    across, down = rng.normal(0, 0.7 * OVERSAMPLING, 2)
    ImageDraw.Draw(image).text((width / 2 + across, 0.72 * height + down), letter, 255, font, anchor="ms")
    image = image.rotate(rng.normal(0, 4), Image.Resampling.BILINEAR).filter(ImageFilter.BoxBlur(1))
    return np.asarray(image.reduce(OVERSAMPLING)) / 255
