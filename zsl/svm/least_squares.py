"""The least-squares SVM, which is kernel ridge regression with a bias: (K + λI) α + b = t and Σ α = 0.

Targets are (n, outputs), and NaN keeps a row out of that output. Outputs with the same rows are solved together.
"""

from __future__ import annotations

from collections.abc import Callable

import numpy as np
from scipy import linalg

from .conjugate import iterate
from .held_out import HeldOut, Solution, by_folds, known_groups, stratified_sample
from .normal_equations import FactoredRidge, scatter_of
from .nystrom import cholesky, inverse_factor
from .product import product, submatrix

LEFT_OUT = 4096  # rows that get a leave-one-out score


def fit_gram(
    gram: np.ndarray, targets: np.ndarray, ridge: float, order: np.ndarray, holdout: float | None, spare: float
) -> tuple[Solution, HeldOut]:
    """By Cholesky's factorisation where that is quicker and fits in ``spare`` bytes, else by conjugate gradients."""
    count, outputs = targets.shape
    factorisations = sum(1 for _ in known_groups(targets))
    is_quicker = factorisations * count < 6000 + 60 * outputs or factorisations * count**3 < 2e10
    if not is_quicker or (4 * count**2 > spare and count > 2048):
        return by_folds(lambda part: iterate(gram, part, ridge), gram, targets, order, holdout)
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


def _factorise(gram: np.ndarray, targets: np.ndarray, ridge: float, left: np.ndarray) -> tuple[Solution, HeldOut]:
    """With G the inverse of the whole system, the residual of a row left out is α / its diagonal entry of G."""
    found, scores = Solution.blank(*targets.shape), np.full((len(left), targets.shape[1]), np.nan)
    is_stiff = ridge < 1e-6 * np.trace(gram)  # the trace bounds the largest eigenvalue
    dtype = np.float64 if len(gram) <= 2048 or is_stiff else np.float32
    for known, columns in known_groups(targets):
        # Placed last, the rows left out need only the last corner of the factor for their diagonal entries.
        last = left[known[left]]
        rows = np.concatenate([np.setdiff1d(np.flatnonzero(known), last), last])
        system = submatrix(gram, rows, dtype)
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


def _regress(features: np.ndarray, targets: np.ndarray, ridge: float, left: np.ndarray) -> tuple[Solution, HeldOut]:
    """The residual of a row left out is its residual in the fit, over 1 − its leverage."""
    found, scores = Solution.blank(features.shape[1], targets.shape[1]), np.full((len(left), targets.shape[1]), np.nan)
    scatter = scatter_of(features, np.arange(len(features)))
    for known, columns in known_groups(targets):
        model = FactoredRidge.on(features, scatter, known, ridge)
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
