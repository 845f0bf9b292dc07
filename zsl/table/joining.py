"""Restating the description of new classes in the attributes of an existing table."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from zsl.notes import note

from .cells import Cells, Scale, category_columns
from .names import CATEGORY, listing, name_key, nearest, positions

_LONGEST_RATING_SCALE = 10


def aligned(cells: Cells, attributes: Sequence[str]) -> Cells:
    """The cells with `attributes` as their columns. What they do not mention is unknown."""
    at = positions(cells.attributes, attributes)
    answers, numbers = np.full((2, len(cells.classes), len(attributes)), np.nan)
    answers[:, at[at >= 0]], numbers[:, at[at >= 0]] = cells.answers[:, at >= 0], cells.numbers[:, at >= 0]
    absent = ~np.isin(np.arange(len(attributes)), at)

    theirs = {name_key(column): members for column, members in category_columns(cells.attributes).items()}
    ours = {name_key(column): members for column, members in category_columns(attributes).items()}
    chosen = (cells.answers == 1) | (cells.numbers == 1)
    for column in ours.keys() & theirs.keys():  # naming one category says no to the others
        others = [member for member in ours[column] if absent[member]]
        answers[np.ix_(chosen[:, theirs[column]].any(axis=1), others)] = 0

    extra = [name for name, place in zip(cells.attributes, at, strict=True) if place < 0]
    unmentioned = [name for name, missing in zip(attributes, absent, strict=True) if missing]
    for name in extra:
        meant = nearest(name, unmentioned, cutoff=0.8)
        if meant is not None and CATEGORY not in name:
            raise ValueError(f"the table has no attribute {name!r}; did you mean {meant!r}?")
    if np.isnan(answers).all() and np.isnan(numbers).all():
        raise ValueError(f"the new classes have none of the table's attributes, {listing(attributes)}")
    if extra:
        note(f"left out of the new descriptions, since the table has no such attribute: {listing(extra)}")
    return Cells(cells.classes, tuple(attributes), answers, numbers)


def scale_for(cells: Cells, scale: Scale | None) -> Scale | None:
    """The table's scale, as it applies to new cells."""
    numbers = cells.numbers[~np.isnan(cells.numbers)]
    if np.isin(numbers, (0, 1)).all() and (scale is None or scale.high > _LONGEST_RATING_SCALE):
        return None  # nothing but 0 and 1 on a scale up to 100 is no and yes
    if scale is None and ((numbers >= 0) & (numbers <= 1)).all():
        return Scale(cells.attributes, 0.5, 0.0, 1.0)
    if scale is not None and scale.high == 1:
        return replace(scale, attributes=cells.attributes)
    return scale
