"""Made-up pictures for trying one-shot learning without a download."""

from __future__ import annotations

from pathlib import Path

import matplotlib
import numpy as np
from PIL import Image, ImageDraw, ImageFont

SYMBOLS = {
    "king": "♚",
    "queen": "♛",
    "rook": "♜",
    "bishop": "♝",
    "knight": "♞",
    "pawn": "♟",
    "spade": "♠",
    "club": "♣",
    "heart": "♥",
    "umbrella": "☂",
    "aeroplane": "✈",
    "telephone": "☎",
}
_CLUTTER = "ABEGKMQRSXZ2479&%#@?/()"
_SIDE = 96


def emblems(
    per_class: int = 16, background: int = 100, seed: int = 0
) -> tuple[dict[str, list[Image.Image]], list[Image.Image]]:
    """Twelve classes of symbols, in varied colours, sizes and places on clutter; and images of clutter alone."""
    rng = np.random.default_rng(seed)
    file = Path(matplotlib.get_data_path(), "fonts", "ttf", "DejaVuSans.ttf")
    fonts = {size: ImageFont.truetype(file, size) for size in (24, 40, 76, 82, 88)}

    def picture(symbol: str) -> Image.Image:
        image = Image.fromarray(rng.integers(140, 256, (3, 3, 3), np.uint8)).resize((_SIDE, _SIDE))
        pen = ImageDraw.Draw(image)
        for letter in rng.choice(list(_CLUTTER), 7):
            ink = tuple(rng.integers(60, 230, 3).tolist())
            pen.text(tuple(rng.uniform(0, _SIDE, 2)), str(letter), ink, fonts[rng.choice([24, 40])], anchor="mm")
        ink = tuple(rng.integers(0, 130, 3).tolist())
        pen.text(tuple(rng.normal(_SIDE / 2, 3, 2)), symbol, ink, fonts[rng.choice([76, 82, 88])], anchor="mm")
        return image

    classes = {name: [picture(symbol) for _ in range(per_class)] for name, symbol in SYMBOLS.items()}
    return classes, [picture("") for _ in range(background)]
