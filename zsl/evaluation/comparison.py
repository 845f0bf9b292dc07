"""Whether one method beats another. The unit is the unseen class: the rows of a class succeed and fail together."""

from __future__ import annotations

from collections.abc import Iterable

import numpy as np
import pandas as pd
from scipy import stats

from graphs.errors import unknown

from .result import Result
from .summary import by_method

EXACT_UP_TO = 16  # classes; past that, sign patterns are drawn
DRAWS = 2**16


def compare(results: Iterable[Result], baseline: str | None = None, *, level: float = 0.95) -> pd.DataFrame:
    """Test each method against ``baseline``, by default the first, on the accuracies of the unseen classes.

    A class that was unseen in several runs counts once, with its mean. The columns are the mean ``difference``;
    ``low`` and ``high``, its Student's t interval; ``p``, from a two-sided paired permutation test, with Holm's
    correction for the number of rows; and ``n``, the number of classes.
    """
    groups = by_method(results)
    if len(groups) < 2:
        raise ValueError(f"A comparison needs the results of at least two methods; got {list(groups)}.")
    baseline = next(iter(groups)) if baseline is None else baseline
    if baseline not in groups:
        raise unknown("one of the methods", baseline, groups)
    reference, rows = groups.pop(baseline), {}
    for method, runs in groups.items():
        if _splits(runs) != _splits(reference):
            raise ValueError(f"{method} and {baseline} were run on different splits, so their classes do not pair up.")
        gains = (_accuracies(runs) - _accuracies(reference)).dropna().to_numpy()
        mean, count = gains.mean(), len(gains)
        reach = stats.t.ppf((1 + level) / 2, count - 1) * gains.std(ddof=1) / count**0.5 if count > 1 else np.nan
        rows[method] = baseline, mean, mean - reach, mean + reach, permutation_p(gains), count
    table = pd.DataFrame.from_dict(rows, "index", columns=["baseline", "difference", "low", "high", "p", "n"])
    return table.assign(p=holm(table["p"].to_numpy())).rename_axis("method")


def permutation_p(gains: np.ndarray) -> float:
    """The share of sign patterns, one of them the observed one, under which the mean gain is as far from 0."""
    count = len(gains)
    if count <= EXACT_UP_TO:
        flips = (np.arange(2**count)[:, None] >> np.arange(count)) & 1
    else:
        flips = np.random.default_rng(0).integers(2, size=(DRAWS, count), dtype=np.int8)
        flips[0] = 0
    sums = gains.sum() - 2 * np.einsum("ij,j->i", flips, gains)
    return float(np.mean(abs(sums) >= abs(gains.sum()) - 1e-12))


def holm(p: np.ndarray) -> np.ndarray:
    """Holm's step-down correction, which bounds the chance of any false finding."""
    order = np.argsort(p)
    return np.minimum(np.maximum.accumulate(p[order] * np.arange(len(p), 0, -1)), 1)[np.argsort(order)]


def _splits(runs: list[Result]) -> set[tuple[object, ...]]:
    return {(run.split.unseen, run.split.generalized) for run in runs}


def _accuracies(runs: list[Result]) -> pd.Series:
    classes = pd.concat([run.per_class() for run in runs])
    return classes["accuracy"][classes["unseen"]].groupby(level=0).mean()
