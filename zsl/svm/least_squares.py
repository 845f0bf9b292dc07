"""The least-squares SVM, which is kernel ridge regression with a bias: (K + λI) α + b = t and Σ α = 0.

Targets are (n, outputs), and NaN keeps a row out of that output. Outputs with the same rows are solved together.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator
from dataclasses import dataclass

import numpy as np
from scipy import linalg

from zsl.compiled import spans
from zsl.progress import track

from .blocks import sample_rows
from .held_out import HeldOut, Solution, by_folds, stratified_sample
from .nystrom import NOT_DEFINITE, cholesky, inverse_factor, whitening
from .product import product

LEFT_OUT = 4096  # rows that get a leave-one-out score
TOLERANCE = 1e-3  # on the residual, relative to the targets
STEPS = 300


def fit_gram(
    gram: np.ndarray, targets: np.ndarray, ridge: float, order: np.ndarray, holdout: float | None, spare: float
) -> tuple[Solution, HeldOut]:
    """By Cholesky's factorisation where that is quicker and fits in ``spare`` bytes, else by conjugate gradients."""
    count, outputs = targets.shape
    factorisations = sum(1 for _ in _groups(targets))
    is_quicker = factorisations * count < 6000 + 30 * outputs or factorisations * count**3 < 2e10
    if not is_quicker or (4 * count**2 > spare and count > 2048):
        return by_folds(lambda part: _iterate(gram, part, ridge), gram, targets, order, holdout)
    return _exactly(lambda part, left: _factorise(gram, part, ridge, left), gram, targets, order, holdout)


def fit_features(
    features: np.ndarray, targets: np.ndarray, ridge: float, order: np.ndarray, holdout: float | None
) -> tuple[Solution, HeldOut]:
    """For the kernel ``features @ features.T``, in time linear in the rows. Coefficients weigh the features."""
    return _exactly(lambda part, left: _regress(features, part, ridge, left), features, targets, order, holdout)


def _exactly(
    solve: Callable[[np.ndarray, np.ndarray], tuple[Solution, HeldOut]],
    values: np.ndarray,
    targets: np.ndarray,
    order: np.ndarray,
    holdout: float | None,
) -> tuple[Solution, HeldOut]:
    if holdout is None:
        return solve(targets, stratified_sample(order, LEFT_OUT))
    return by_folds(lambda part: solve(part, order[:0])[0], values, targets, order, holdout)


def _groups(targets: np.ndarray) -> Iterator[tuple[np.ndarray, list[int]]]:
    """Which rows are known, and for which outputs."""
    known, columns = ~np.isnan(targets.T), dict[bytes, list[int]]()
    for column, rows in enumerate(known):
        columns.setdefault(rows.tobytes(), []).append(column)
    return ((known[group[0]], group) for group in columns.values() if known[group[0]].any())


def _blank(size: int, outputs: int) -> Solution:
    return Solution(np.zeros((size, outputs)), np.zeros(outputs), np.zeros(outputs), np.ones(outputs, bool))


def _factorise(gram: np.ndarray, targets: np.ndarray, ridge: float, left: np.ndarray) -> tuple[Solution, HeldOut]:
    """With G the inverse of the whole system, the residual of a row left out is α / its diagonal entry of G."""
    found, scores = _blank(*targets.shape), np.full((len(left), targets.shape[1]), np.nan)
    is_stiff = ridge < 1e-6 * np.trace(gram)  # the trace bounds the largest eigenvalue
    dtype = np.float64 if len(gram) <= 2048 or is_stiff else np.float32
    for known, columns in _groups(targets):
        # Placed last, the rows left out need only the last corner of the factor for their diagonal entries.
        last = left[known[left]]
        rows = np.concatenate([np.setdiff1d(np.flatnonzero(known), last), last])
        system = np.empty((len(rows), len(rows)), dtype)
        for span in spans(len(rows), 64):
            system[span] = gram[rows[span]].take(rows, axis=1)
        system.flat[:: len(rows) + 1] += ridge
        factor = cholesky(system)
        wanted = targets[np.ix_(rows, columns)]
        solved = linalg.cho_solve((factor, True), np.c_[wanted, np.ones(len(rows))].astype(dtype), check_finite=False)
        ones = solved[:, -1].astype(np.float64)
        found.bias[columns] = ones @ wanted / ones.sum()
        found.coef[np.ix_(rows, columns)] = solved[:, :-1] - np.outer(ones, found.bias[columns])
        if len(last) and len(rows) > 1:
            corner = slice(-len(last), None)
            inverse = inverse_factor(factor[corner, corner])
            diagonal = np.einsum("ij,ij->j", inverse, inverse) - ones[corner] ** 2 / ones.sum()
            scores[np.ix_(known[left], columns)] = (
                wanted[corner] - found.coef[np.ix_(last, columns)] / diagonal[:, None]
            )
    return found, HeldOut(left, scores, one_at_a_time=True)


@dataclass(frozen=True, eq=False)
class _Ridge:
    """Ridge regression with a bias on the known rows of some features, factorised for any targets."""

    features: np.ndarray  # (n, r)
    known: np.ndarray  # (n,)
    mean: np.ndarray  # (r,)
    factor: np.ndarray  # (r, r), of the centred scatter matrix + λI

    @classmethod
    def on(cls, features: np.ndarray, scatter: np.ndarray, known: np.ndarray, ridge: float) -> _Ridge:
        """``scatter`` is that of all the rows."""
        rows = np.flatnonzero(known)
        system = (
            scatter - _scatter(features, np.flatnonzero(~known)) if known.mean() > 0.5 else _scatter(features, rows)
        )
        mean = _weighted_sums(features, known[:, None])[:, 0] / len(rows)
        system -= np.outer(len(rows) * mean, mean)
        # The scatter matrix is only as accurate as float32, so the ridge must at least outweigh its rounding.
        system.flat[:: len(system) + 1] += np.maximum(ridge, 1e-6 * scatter.diagonal())
        return cls(features, known, mean, cholesky(system))

    def solve(self, targets: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        level = targets[self.known].mean(axis=0, dtype=np.float64)
        centred = np.where(self.known[:, None], targets - level.astype(targets.dtype), 0)
        weights = linalg.cho_solve((self.factor, True), _weighted_sums(self.features, centred), check_finite=False)
        return weights, level - self.mean @ weights


def _scatter(features: np.ndarray, rows: np.ndarray) -> np.ndarray:
    total = np.zeros((features.shape[1],) * 2)
    for span in spans(len(rows), 8192):
        part = features[rows[span]]
        total += part.T @ part
    return total


def _weighted_sums(features: np.ndarray, weights: np.ndarray) -> np.ndarray:
    total = np.zeros((features.shape[1], weights.shape[1]))
    for span in spans(len(features), 8192):
        total += features[span].T @ weights[span].astype(np.float32)
    return total


def _regress(features: np.ndarray, targets: np.ndarray, ridge: float, left: np.ndarray) -> tuple[Solution, HeldOut]:
    """The residual of a row left out is its residual in the fit, over 1 − its leverage."""
    found, scores = _blank(features.shape[1], targets.shape[1]), np.full((len(left), targets.shape[1]), np.nan)
    scatter = _scatter(features, np.arange(len(features)))
    for known, columns in _groups(targets):
        model = _Ridge.on(features, scatter, known, ridge)
        found.coef[:, columns], found.bias[columns] = model.solve(targets[:, columns])
        rows = left[known[left]]
        if len(rows) and known.sum() > 1:
            whitened = linalg.solve_triangular(
                model.factor, (features[rows] - model.mean).T, lower=True, overwrite_b=True
            )
            leverage = np.einsum("ij,ij->j", whitened, whitened) + 1 / known.sum()
            wanted = targets[np.ix_(rows, columns)]
            residual = wanted - product(features, found.coef[:, columns], rows) - found.bias[columns]
            scores[np.ix_(known[left], columns)] = wanted - residual / np.maximum(1 - leverage, 1e-6)[:, None]
    return found, HeldOut(left, scores, one_at_a_time=True)


def _iterate(gram: np.ndarray, targets: np.ndarray, ridge: float) -> Solution:
    """Conjugate gradients, preconditioned by the same problem on a Nyström approximation of the kernel."""
    landmarks = sample_rows(len(gram), min(len(gram) // 4, 1024))
    features = product(np.take(gram, landmarks, axis=1), whitening(gram[np.ix_(landmarks, landmarks)]))
    scatter = _scatter(features, np.arange(len(gram)))
    # What the approximation misses is treated as more ridge.
    softer = ridge + max(float(np.trace(gram, dtype=np.float64) - np.trace(scatter)), 0) / len(gram)
    models, mixings, parts = [], [], []
    for known, columns in _groups(targets):
        wanted = targets[np.ix_(known, columns)]
        independent, mixing = _independent_columns(wanted - wanted.mean(axis=0, dtype=np.float64))
        parts.append(np.zeros((len(gram), len(mixing)), np.float32))
        parts[-1][known] = independent
        models.append(_Ridge.on(features, scatter, known, softer))
        mixings.append((columns, mixing))
    edges = np.cumsum([part.shape[1] for part in parts])[:-1]

    def each_group(step: Callable[[_Ridge, np.ndarray], np.ndarray], stacked: np.ndarray) -> np.ndarray:
        pieces = zip(models, np.split(stacked, edges, axis=1), strict=True)
        return np.hstack([_centred(step(model, piece), model.known) for model, piece in pieces])

    def unexplained(model: _Ridge, residual: np.ndarray) -> np.ndarray:
        return residual - product(features, model.solve(residual)[0])

    found = _blank(*targets.shape)
    solved, residual = _conjugate_gradients(
        lambda direction: each_group(lambda _, part: part, product(gram, direction) + ridge * direction),
        lambda stacked: each_group(unexplained, stacked),
        np.hstack(parts),
    )
    pieces = zip(np.split(solved, edges, axis=1), np.split(residual, edges, axis=1), strict=True)
    for (columns, mixing), model, (coef, missed) in zip(mixings, models, pieces, strict=True):
        found.coef[:, columns] = coef @ mixing
        found.gap[columns] = np.linalg.norm(missed @ mixing, axis=0) / np.maximum(np.linalg.norm(mixing, axis=0), 1e-30)
        mean_row = _weighted_sums(gram, model.known[:, None])[:, 0] / model.known.sum()
        level = targets[np.ix_(model.known, columns)].mean(axis=0, dtype=np.float64)
        found.bias[columns] = level - mean_row @ found.coef[:, columns]
    found.converged[:] = found.gap < 10 * TOLERANCE
    return found


def _independent_columns(targets: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Orthonormal U and a matrix M with targets = U M. The attributes of 40 classes need only 39 columns."""
    sizes = np.maximum(np.linalg.norm(targets, axis=0), 1e-30)
    unit = targets / sizes
    values, vectors = np.linalg.eigh(unit.T @ unit)
    roots, vectors = np.sqrt(values[values > 1e-10]), vectors[:, values > 1e-10]
    return unit @ vectors / roots, (vectors * roots).T * sizes


def _centred(values: np.ndarray, known: np.ndarray) -> np.ndarray:
    """Zero outside the known rows, and of sum zero within them: the constraint that the bias imposes."""
    return (values - values[known].mean(axis=0, dtype=np.float64).astype(np.float32)) * known[:, None]


def _conjugate_gradients(
    times: Callable[[np.ndarray], np.ndarray], precondition: Callable[[np.ndarray], np.ndarray], residual: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """The solution and what is left of each right-hand side, which starts at length 1."""
    solved, direction = np.zeros(residual.shape), np.zeros_like(residual)
    previous = np.ones(residual.shape[1], np.float32)
    for _ in track(iter(range(STEPS)), "Training"):
        active = np.linalg.norm(residual, axis=0) > TOLERANCE / 10
        if not (np.linalg.norm(residual, axis=0) > TOLERANCE).any():
            break
        guess = precondition(residual)
        current = np.einsum("ij,ij->j", residual, guess)
        direction = guess + np.divide(current, previous, out=np.zeros_like(current), where=active) * direction
        image, previous = times(direction), current
        curvature = np.einsum("ij,ij->j", direction, image)
        if (curvature[active] <= 0).any():
            raise ValueError(NOT_DEFINITE)
        step = np.divide(current, curvature, out=np.zeros_like(current), where=active)
        solved += step * direction
        residual = residual - step * image
    return solved, residual
