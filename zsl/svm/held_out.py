"""Scores of rows from models that did not train on them, which is what calibration needs."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from dataclasses import dataclass

import numpy as np

from zsl.compiled import spans

from .product import product

ENOUGH = 1000  # held-out rows; with fewer in one fold, more folds are run


@dataclass(frozen=True, eq=False)
class Solution:
    """Scores are ``values @ coef + bias``, where the values are kernel rows or features."""

    coef: np.ndarray  # (k, outputs)
    bias: np.ndarray  # (outputs,)
    gap: np.ndarray  # (outputs,): the relative duality gap, or for least squares the relative residual
    converged: np.ndarray  # (outputs,)

    @classmethod
    def blank(cls, size: int, outputs: int) -> Solution:
        return cls(np.zeros((size, outputs)), np.zeros(outputs), np.zeros(outputs), np.ones(outputs, bool))


@dataclass(frozen=True, eq=False)
class HeldOut:
    rows: np.ndarray  # (h,) positions among the training rows
    scores: np.ndarray  # (h, outputs)
    one_at_a_time: bool = False  # each row was left out alone


def known_groups(targets: np.ndarray) -> Iterator[tuple[np.ndarray, np.ndarray]]:
    """Which rows are known, and for which outputs."""
    known, columns = ~np.isnan(targets.T), dict[bytes, list[int]]()
    for column, rows in enumerate(known):
        columns.setdefault(rows.tobytes(), []).append(column)
    return ((known[group[0]], np.array(group)) for group in columns.values() if known[group[0]].any())


def strata(targets: np.ndarray) -> np.ndarray:
    """A number for each row, the same for rows with equal targets."""
    mixture = np.random.default_rng(0).random(targets.shape[1])
    signature = np.zeros(len(targets))
    for span in spans(len(targets), 4096):
        signature[span] = (np.nan_to_num(targets[span], nan=0.37) * mixture).sum(axis=1)
    return np.unique(signature, return_inverse=True)[1]


def shuffled_by_stratum(targets: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """The rows in an order that keeps equal targets together, so that every k-th row is a stratified sample."""
    return np.lexsort((rng.random(len(targets)), strata(targets)))


def stratified_sample(order: np.ndarray, count: int) -> np.ndarray:
    """Up to ``count`` rows spread evenly through that order, sorted."""
    count = min(count, len(order))
    return np.sort(order[((np.arange(count) + 0.5) * len(order) / count).astype(int)])


def held_out_folds(targets: np.ndarray, order: np.ndarray, holdout: float | None) -> list[np.ndarray]:
    """That share of the rows; or by default a tenth of many rows, or as many fifths of few as are enough."""
    count = len(targets)
    if holdout is not None:
        folds = [stratified_sample(order, max(round(holdout * count), 1))]
    elif count >= 5 * ENOUGH:
        folds = [stratified_sample(order, max(count // 10, ENOUGH))]
    else:
        folds = [np.sort(order[start::5]) for start in range(min(5, -(-5 * ENOUGH // count)))]
    return [_sparing_last_examples(fold, targets) for fold in folds]


def by_folds(
    solve: Callable[[np.ndarray], Solution],
    values: np.ndarray,
    targets: np.ndarray,
    order: np.ndarray,
    holdout: float | None,
) -> tuple[Solution, HeldOut]:
    """Solve for all rows and for each fold in one call, as further outputs whose held-out targets are NaN.

    With ``holdout``, there is one fold of that share of the rows, and its model is the one returned.
    """
    outputs, folds = targets.shape[1], held_out_folds(targets, order, holdout)
    stacked = np.tile(targets, len(folds) + (holdout is None))
    columns = [slice(index * outputs, (index + 1) * outputs) for index in range(len(folds))]
    for fold, own in zip(folds, columns, strict=True):
        stacked[fold, own] = np.nan
    found = solve(stacked)
    scores = [
        product(values, found.coef[:, own], fold) + found.bias[own] for fold, own in zip(folds, columns, strict=True)
    ]
    last = slice(-outputs, None)
    converged = found.converged.reshape(-1, outputs).min(axis=0)
    final = Solution(found.coef[:, last], found.bias[last], found.gap.reshape(-1, outputs).max(axis=0), converged)
    return final, HeldOut(np.concatenate(folds), np.concatenate(scores))


def _sparing_last_examples(fold: np.ndarray, targets: np.ndarray) -> np.ndarray:
    """The fold, less the rows without which an output would lose all its positives or all its negatives."""
    spared = np.zeros(len(fold), bool)
    for side in (targets > 0, targets < 0):
        inside = side[fold]
        spared |= inside[:, inside.sum(axis=0) == side.sum(axis=0)].any(axis=1)
    return fold[~spared]
