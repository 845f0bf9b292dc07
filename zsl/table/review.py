"""What a person should know about their table before they use it."""

from __future__ import annotations

import numpy as np

from .names import listing
from .table import AttributeTable


def remarks(table: AttributeTable) -> list[str]:
    """How the table was read, then whatever in it carries no information."""
    unknown = np.isnan(table.values)
    attributes = np.array(table.attributes)
    found = [f"{len(table.classes):,} classes × {len(attributes):,} attributes; unknown cells: {unknown.sum():,}"]
    if table.groups:
        found.append(f"read as categories, with one attribute for each: {listing(table.groups)}")
    constant = ~((table.values == 0).any(axis=0) & (table.values == 1).any(axis=0)) & ~unknown.all(axis=0)
    if table.scale is not None:
        found.append(f"strengths above their overall mean, {table.scale.threshold:.4g}, are read as yes")
        flattened = constant & (np.fmax.reduce(table.strengths) > np.fmin.reduce(table.strengths))
        if flattened.any():
            found.append(
                f"all the strengths of {listing(attributes[flattened])} lie on one side of that mean; "
                "if their unit is not that of the others, put them on the same scale"
            )
    if constant.any():
        found.append(f"constant over all classes, so of no help: {listing(attributes[constant], 20)}")
        if (unknown.any(axis=0) & constant).any():
            found.append("an empty cell is unknown; where it means no, write no")
    if unknown.all(axis=0).any():
        found.append(f"unknown for every class: {listing(attributes[unknown.all(axis=0)], 20)}")
    found += [f"{listing(group)} have identical descriptions and cannot be told apart" for group in table.twins()]
    return found
