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
    groups, parts, mixings = list(known_groups(targets)), [], []
    found = Solution.blank(*targets.shape)
    for known, columns in groups:
        wanted = targets[np.ix_(known, columns)]
        found.bias[columns] = wanted.mean(axis=0, dtype=np.float64)
        independent, mixing = _independent_columns(wanted - found.bias[columns])
        parts.append(np.zeros((len(gram), len(mixing)), np.float32))
        parts[-1][known] = independent
        mixings.append(mixing)
    if not any(map(len, mixings)):  # every output is constant
        return found
    models = [FactoredRidge.on(features, scatter, known, softer) for known, _ in groups]
    widths = [len(mixing) for mixing in mixings]
    mask, edges = np.repeat(np.column_stack([known for known, _ in groups]), widths, axis=1), np.cumsum(widths)[:-1]

    def centred(values: np.ndarray) -> np.ndarray:
        """Zero outside the known rows, and of sum zero within them: the constraint that the bias imposes."""
        return (values - values.mean(axis=0, dtype=np.float64, where=mask).astype(np.float32)) * mask

    def unexplained(residual: np.ndarray) -> np.ndarray:
        sums = np.split(weighted_sums(features, residual), edges, axis=1)
        return centred(residual - product(features, np.hstack(list(map(FactoredRidge.weights, models, sums)))))

    solved, residual = _conjugate_gradients(
        lambda direction: centred(product(gram, direction) + ridge * direction), unexplained, np.hstack(parts)
    )
    levels = product(gram, solved).mean(axis=0, dtype=np.float64, where=mask)
    pieces = (np.split(each, edges, axis=-1) for each in (solved, residual, levels))
    for (_, columns), mixing, coef, missed, level in zip(groups, mixings, *pieces, strict=True):
        found.coef[:, columns] = coef @ mixing
        found.bias[columns] -= level @ mixing
        found.gap[columns] = np.linalg.norm(missed @ mixing, axis=0) / np.maximum(np.linalg.norm(mixing, axis=0), 1e-30)
    found.converged[:] = found.gap < 10 * TOLERANCE
    return found


def _independent_columns(targets: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Orthonormal U and a matrix M with targets = U M. The attributes of 40 classes need only 39 columns."""
    sizes = np.maximum(np.linalg.norm(targets, axis=0), 1e-30)
    unit = targets / sizes
    values, vectors = np.linalg.eigh(unit.T @ unit)
    roots, vectors = np.sqrt(values[values > 1e-10]), vectors[:, values > 1e-10]
    return unit @ vectors / roots, (vectors * roots).T * sizes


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
