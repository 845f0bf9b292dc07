"""Plots that are grids: descriptions, confusions and images."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING

import numpy as np
from matplotlib.axes import Axes
from matplotlib.colors import to_rgb
from matplotlib.patches import Rectangle
from PIL import Image, ImageOps

from graphs.drawing.style import text_style
from zsl.images import ImageLike, read_image
from zsl.report.look import BLUES, GREEN, INK, ORANGE, POINTS, bare, name_ticks, short, spread, titles
from zsl.table import AttributeTable
from zsl.table.names import Name

if TYPE_CHECKING:
    from zsl.evaluation import Result

MOST_NAMED = 100  # rows or columns
MOST_NUMBERED = 14  # classes whose confusions are written out
THUMBNAIL = 112  # pixels


def plot_class_attributes(table: AttributeTable, ax: Axes | None = None, *, unseen: Iterable[Name] = ()) -> Axes:
    """The class–attribute matrix, with the ``unseen`` classes first and in orange. An unknown cell is beige.

    The longer side runs across.
    """
    ax, first = bare(ax, frame=False), table.index(list(unseen))
    order = np.r_[first, np.setdiff1d(np.arange(len(table.classes)), first)]
    values = np.where(np.isnan(table.values), np.nan, np.where(np.isnan(table.strengths), 0, table.strengths))[order]
    colours, top = BLUES(values)[..., :3], values[: len(first), :, None]
    oranges = BLUES(0.0)[:3] * (1 - top) + top * np.array(to_rgb(ORANGE))
    colours[: len(first)] = np.where(np.isnan(top), colours[: len(first)], oranges)
    names = [[table.classes[row] for row in order], list(table.attributes)]
    if len(names[0]) > len(names[1]):
        colours, names = colours.swapaxes(0, 1), names[::-1]
    ax.imshow(colours, aspect="auto", interpolation="none")
    size = POINTS if len(names[1]) <= 60 else POINTS - 2
    name_ticks(ax.yaxis, names[0], MOST_NAMED, size)
    name_ticks(ax.xaxis, names[1], MOST_NAMED, size)
    _separate(ax, colours.shape)
    return ax


def plot_confusion(result: Result, ax: Axes | None = None) -> Axes:
    """Each true class's row, in percent. In a generalized run the unseen classes come last."""
    ax, order = bare(ax, frame=False), np.argsort(result.is_unseen, kind="stable")
    counts = result.confusion().to_numpy()[np.ix_(order, order)]
    totals = counts.sum(1, keepdims=True)
    shares = counts / np.where(totals, totals, np.nan)
    ax.imshow(shares, BLUES, vmin=0, vmax=1, interpolation="none")
    names = [result.classes[column] for column in order]
    for axis in (ax.xaxis, ax.yaxis):
        name_ticks(axis, names, int(ax.bbox.height / ax.figure.dpi * 9), POINTS - 2 * (len(names) > 20))
    titles(ax, "predicted class", "true class")
    _separate(ax, shares.shape)
    if len(names) <= MOST_NUMBERED:
        for row, column in np.argwhere(shares >= 0.005):
            share = shares[row, column]
            colour = "white" if share > 0.6 else INK
            ax.text(column, row, f"{100 * share:.0f}", ha="center", va="center", size=POINTS - 1, color=colour)
    if seen := np.count_nonzero(~result.is_unseen):
        for line in (ax.axhline, ax.axvline):
            line(seen - 0.5, color=ORANGE, linewidth=1)
    return ax


def plot_top_ranked(
    result: Result, images: Sequence[ImageLike] | np.ndarray, ax: Axes | None = None, *, count: int = 5, most: int = 10
) -> Axes:
    """A column for each unseen class, of the test images with the highest odds for it. Mistakes are named.

    ``images`` has one for each row of the data set. Past ``most`` classes, an even selection is shown.
    """
    ax, columns = bare(ax, frame=False), np.flatnonzero(result.is_unseen)
    columns, count = columns[spread(len(columns), most)], min(count, len(result.rows))
    style = text_style(result.classes)
    style.update(ha="center", va="top", size=POINTS - 1.5, color=ORANGE)
    for across, column in enumerate(columns):
        rival = np.delete(result.log_probs, column, axis=1).max(1, initial=-1e300)
        for down, row in enumerate(np.argsort(rival - result.log_probs[:, column], kind="stable")[:count]):
            left, top, is_right = across - 0.43, 1.12 * down, result.truth[row] == column
            picture = np.asarray(square(images[result.rows[row]]))
            ax.imshow(picture, extent=(left, left + 0.86, top + 0.86, top), interpolation="none")
            edge = {"edgecolor": GREEN if is_right else ORANGE, "linewidth": 1 if is_right else 2.5}
            ax.add_patch(Rectangle((left, top), 0.86, 0.86, fill=False, **edge))  # type: ignore[arg-type]
            if not is_right:
                ax.text(across, top + 0.9, short(result.classes[result.truth[row]], 16), **style)
    names = [short(result.classes[column], 16) for column in columns]
    ax.set(xlim=(-0.5, len(columns) - 0.5), ylim=(1.12 * count, -0.05), yticks=[])
    ax.xaxis.tick_top()
    ax.set_xticks(range(len(names)), names, color=INK, size=POINTS + 4 * all(len(n) < 3 for n in names))
    for label in ax.get_xticklabels():
        label.set(**text_style(names))
    return ax


def square(image: ImageLike) -> Image.Image:
    """A thumbnail of the whole image, on white."""
    return ImageOps.pad(read_image(image, THUMBNAIL), (THUMBNAIL, THUMBNAIL), color="white")


def _separate(ax: Axes, shape: Sequence[int]) -> None:
    if max(shape[:2]) <= MOST_NAMED:
        ax.hlines(np.arange(1, shape[0]) - 0.5, -0.5, shape[1] - 0.5, "white", linewidth=0.8)
        ax.vlines(np.arange(1, shape[1]) - 0.5, -0.5, shape[0] - 0.5, "white", linewidth=0.8)
