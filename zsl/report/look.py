"""What the plots share: colours, bare axes, and labels in which a user's names stay plain text."""

from __future__ import annotations

import unicodedata
from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.colors import LinearSegmentedColormap

from graphs.drawing.style import text_style

INK, MUTED, RULE = "#1c2733", "#66727f", "#dde2e8"
BLUE, ORANGE, GREEN = "#2563a8", "#d9731a", "#2a8a5c"
PALETTE = (BLUE, ORANGE, GREEN, "#b83c5e", "#7456b0", "#1b9aaa", "#a8870f", "#8a5a44", "#d472b6", "#55606c")
BLUES = LinearSegmentedColormap.from_list("blues", ["#f5f8fb", "#7fb0dc", "#17477e"]).with_extremes(bad="#e9e2cf")
POINTS = 9
MOST_LETTERS = 26


def bare(ax: Axes | None, grid: str | None = None, frame: bool = True) -> Axes:
    """The axis, or that of a new figure, with no more lines than it needs."""
    if ax is None:
        import matplotlib.pyplot as plt

        ax = plt.subplots(layout="constrained")[1]
    for side, spine in ax.spines.items():
        spine.set(visible=frame and side in ("left", "bottom"), color=RULE)
    ax.tick_params(length=0, pad=5, labelsize=POINTS, labelcolor=MUTED)
    if grid:
        ax.grid(axis=grid, color=RULE, linewidth=0.6)  # type: ignore[arg-type]
        ax.set_axisbelow(True)
    return ax


def titles(ax: Axes, x: str = "", y: str = "") -> None:
    ax.set_xlabel(x, color=MUTED, size=POINTS + 0.5, **text_style([x]))
    ax.set_ylabel(y, color=MUTED, size=POINTS + 0.5, **text_style([y]))


def name_ticks(axis: Any, names: Sequence[object], most: int = 100, size: float = POINTS) -> None:
    """A name at each of 0, 1, 2, …, or at even steps if there are too many to read. Long ones stand upright."""
    places = range(0, len(names), 1 if len(names) <= most else -(-2 * len(names) // most))
    texts = [short(names[at]) for at in places]
    room = axis.axes.bbox.width / axis.axes.figure.dpi * 72 / max(len(texts), 1)  # points for each
    is_upright = axis.axis_name == "x" and letters(texts) > max(room / (0.62 * size), 1)
    size += 2 * (letters(texts) == 1 and room > 20)
    axis.set_ticks(places, texts, color=INK, size=size, rotation=90 * is_upright, **text_style(texts))


def legend(ax: Axes, handles: Sequence[Any], labels: Sequence[str], **options: Any) -> None:
    """Labels are set afterwards, since matplotlib would read ``$`` as mathematics and drop one that starts with _."""
    defaults: dict[str, Any] = {"frameon": False, "fontsize": POINTS, "labelcolor": INK, "handlelength": 1.2}
    style = text_style(labels)
    for text, label in zip(ax.legend(handles, ["."] * len(labels), **defaults | options).texts, labels, strict=True):
        text.set(text=label, **style)


def short(name: object, most: int = MOST_LETTERS) -> str:
    """On one line, and cut in the middle, since names that share a long start differ at the end."""
    text = "".join(letter if letter.isprintable() else " " for letter in str(name))
    return text if len(text) <= most else f"{text[: most // 2 - 1]}…{text[-(most // 2) :]}"


def letters(names: Iterable[object]) -> int:
    """The width of the widest name, in Latin letters."""
    widths = (sum(1 + (unicodedata.east_asian_width(each) in "WF") for each in short(name)) for name in names)
    return max(widths, default=0)


def spread(count: int, most: int) -> np.ndarray:
    """Up to ``most`` evenly spaced positions among ``count``, with the first and the last."""
    return np.linspace(0, count - 1, min(count, most)).round().astype(int)
