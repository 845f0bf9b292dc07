"""The least-squares SVM on a Gram matrix too large to factorise, which it reads in place."""

from __future__ import annotations

from collections.abc import Callable

import numpy as np

from zsl.progress import track

from .blocks import sample_rows
from .held_out import Solution, known_groups
from .normal_equations import FactoredRidge, scatter_of, weighted_sums
from .nystrom import NOT_DEFINITE, whitening
from .product import product

TOLERANCE = 1e-3  # on the residual, relative to the targets
STEPS = 300


def iterate(gram: np.ndarray, targets: np.ndarray, ridge: float) -> Solution:
    """Conjugate gradients, preconditioned by the same problem on a Nyström approximation of the kernel."""
    landmarks = sample_rows(len(gram), min(len(gram) // 4, 1024))
    features = product(np.take(gram, landmarks, axis=1), whitening(gram[np.ix_(landmarks, landmarks)]))
    scatter = scatter_of(features, np.arange(len(gram)))
    # What the approximation misses is treated as more ridge.
    softer = ridge + max(float(np.trace(gram, dtype=np.float64) - np.trace(scatter)), 0) / len(gram)
    models, mixings, parts = [], [], []
    for known, columns in known_groups(targets):
        wanted = targets[np.ix_(known, columns)]
        independent, mixing = _independent_columns(wanted - wanted.mean(axis=0, dtype=np.float64))
        parts.append(np.zeros((len(gram), len(mixing)), np.float32))
        parts[-1][known] = independent
        models.append(FactoredRidge.on(features, scatter, known, softer))
        mixings.append((columns, mixing))
    edges = np.cumsum([part.shape[1] for part in parts])[:-1]

    def each_group(step: Callable[[FactoredRidge, np.ndarray], np.ndarray], stacked: np.ndarray) -> np.ndarray:
        pieces = zip(models, np.split(stacked, edges, axis=1), strict=True)
        return np.hstack([_centred(step(model, piece), model.known) for model, piece in pieces])

    def unexplained(model: FactoredRidge, residual: np.ndarray) -> np.ndarray:
        return residual - product(features, model.solve(residual)[0])

    found = Solution.blank(*targets.shape)
    solved, residual = _conjugate_gradients(
        lambda direction: each_group(lambda _, part: part, product(gram, direction) + ridge * direction),
        lambda stacked: each_group(unexplained, stacked),
        np.hstack(parts),
    )
    pieces = zip(np.split(solved, edges, axis=1), np.split(residual, edges, axis=1), strict=True)
    for (columns, mixing), model, (coef, missed) in zip(mixings, models, pieces, strict=True):
        found.coef[:, columns] = coef @ mixing
        found.gap[columns] = np.linalg.norm(missed @ mixing, axis=0) / np.maximum(np.linalg.norm(mixing, axis=0), 1e-30)
        mean_row = weighted_sums(gram, model.known[:, None])[:, 0] / model.known.sum()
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
