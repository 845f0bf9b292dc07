"""Pictures of fragments: where they were cut, whose they replace, and which fired in an image."""

from __future__ import annotations

from itertools import cycle

import numpy as np
from matplotlib.axes import Axes
from matplotlib.patches import Rectangle

from graphs.drawing.style import text_style
from zsl.fragments.classes import FragmentClass
from zsl.fragments.frame import thumbnail
from zsl.images import ImageLike
from zsl.report.look import INK, PALETTE, POINTS, bare, short


def draw_fragments(learned: FragmentClass, ax: Axes | None = None, source: int = 0, most: int | None = None) -> Axes:
    """One of the images that a class was learned from, with the fragments cut from it boxed and numbered."""
    if not 0 <= source < len(learned.pictures):
        raise ValueError(f"source must be from 0 to {len(learned.pictures) - 1}; got {source}")
    numbers = np.flatnonzero(learned.sources == source)[:most]
    return _boxed(ax, learned, learned.pictures[source], numbers, learned.detector.fragments.boxes, short(learned.name))


def draw_donors(novel: FragmentClass, ax: Axes | None = None, source: int = 0, most: int = 6) -> Axes:
    """The example with its best fragments boxed, and to the right each fragment beside its donor."""
    if not novel.donors:
        raise ValueError(f"{novel.name!r} borrowed nothing, so it has no donors to show; use draw_fragments")
    ax = bare(ax, frame=False)
    ax.set_axis_off()
    draw_fragments(novel, ax.inset_axes((0, 0, 0.44, 1)), source, most)
    numbers = np.flatnonzero(novel.sources == source)[:most]
    rows = max(-(-len(numbers) // 2), 3)
    for at, (j, colour) in enumerate(zip(numbers, cycle(PALETTE))):
        row, column = divmod(at, 2)
        donor = novel.donors[j]
        pair = (novel.patch(j), f"f{j}"), (donor.patch, f"{short(donor.name, 14)}\nS = {donor.similarity:.2f}")
        for side, (patch, label) in enumerate(pair):
            place = 0.48 + 0.27 * column + 0.125 * side, 1 - (row + 0.97) / rows, 0.11, 0.68 / rows
            cell = _shown(ax.inset_axes(place), patch, label, POINTS - 1.5)
            cell.set_box_aspect(np.divide(*novel.detector.fragments.boxes[j, 2:]))
            cell.set(aspect="auto", anchor="N")
            for spine in cell.spines.values():
                spine.set(visible=True, color=colour, linewidth=2 - side, linestyle="--" if side else "-")
    return ax


def draw_detection(learned: FragmentClass, image: ImageLike, ax: Axes | None = None) -> Axes:
    """An image with the fragments that fired boxed where they matched, facing the way that the network believes."""
    mapped = learned.detector.frame.read([image])
    bound, detector = learned.bind(mapped), learned.detector
    mirrored = "mirrored" in bound and bool(bound.query("mirrored", {"class": learned.name}).best[0])
    found = detector.search(mapped)[mirrored]
    boxes = np.hstack([found.places[0], detector.fragments.boxes[:, 2:]])
    if mirrored:
        boxes[:, 1] = mapped.values.shape[2] - boxes[:, 1] - boxes[:, 3]
    present = [j for j in range(len(boxes)) if f"d{j}" in bound]
    fired = np.array([j for j in present if found.scores[0, j] > detector.thresholds[j]], int)
    title = (
        f"{short(learned.name)}: log-odds {learned.score(mapped)[0]:+.1f}\n"
        f"{len(fired)} of {len(present)} fragments fired{', mirrored' * mirrored}"
    )
    return _boxed(ax, learned, thumbnail(image, 512), fired, boxes, title)


def _boxed(
    ax: Axes | None, learned: FragmentClass, picture: np.ndarray, numbers: np.ndarray, boxes: np.ndarray, title: str
) -> Axes:
    ax, few = _shown(ax, picture, title, POINTS + 1), len(numbers) <= len(PALETTE)
    for j, colour in zip(numbers, cycle(PALETTE)):
        top, left, height, width = learned.in_pixels(boxes[j], picture)
        ax.add_patch(Rectangle((left, top), width, height, fill=False, color=colour, linewidth=1.6 if few else 0.9))
        tag = {"facecolor": colour, "linewidth": 0, "pad": 1}
        ax.text(left, top, str(j), color="white", size=POINTS - 1.5, va="top", bbox=tag)
    return ax


def _shown(ax: Axes | None, picture: np.ndarray, title: str, size: float) -> Axes:
    ax = bare(ax, frame=False)
    ax.imshow(picture, extent=(0, picture.shape[1], picture.shape[0], 0), interpolation="bicubic")
    ax.set(xticks=[], yticks=[])
    ax.set_title(title, color=INK, size=size, pad=3, **text_style([title]))
    return ax
