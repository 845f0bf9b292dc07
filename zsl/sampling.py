"""Drawing rows class by class."""

from __future__ import annotations

import numpy as np


def some_of_each(labels: np.ndarray, amount: float, rng: np.random.Generator) -> np.ndarray:
    """Sorted positions of random rows: at most ``amount`` of each class, or that share of it, never its last row."""
    codes = np.unique(labels, return_inverse=True)[1]
    sizes, order = np.bincount(codes), np.lexsort((rng.random(len(codes)), codes))
    rank = np.arange(len(codes)) - (sizes.cumsum() - sizes)[codes[order]]
    wanted = np.minimum(np.maximum(np.rint(amount * sizes), 1), sizes - 1) if amount < 1 else np.minimum(sizes, amount)
    return np.sort(order[rank < wanted[codes[order]]])
