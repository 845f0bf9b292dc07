"""Mehrotra's interior-point method for one SVM: some twenty factorisations, however ill-conditioned it is.

The variables are those of `zsl.svm.smo`, for the rows that take part. They are in float64.
"""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import Protocol

import numpy as np
from scipy import linalg

from zsl.compiled import compiled, spans

from .kernel import mirror

STEPS = 60
GAP = 1e-7
LIGHT = 1e6  # the most that rows summed in float32 may add to a trace, so that their rounding stays under 1

Solver = Callable[[np.ndarray], np.ndarray]


class System(Protocol):
    def times(self, beta: np.ndarray) -> np.ndarray:
        """K β."""

    def solver(self, diagonal: np.ndarray) -> Solver:
        """Factorise K + diag(diagonal), or raise LinAlgError."""


@dataclass(frozen=True, eq=False)
class GramSystem:
    """The lower triangle of ``matrix`` holds each factor in turn, while the upper one keeps K."""

    matrix: np.ndarray  # (n, n), Fortran-ordered
    own: np.ndarray  # (n,), K's diagonal

    def times(self, beta: np.ndarray) -> np.ndarray:
        return linalg.blas.dsymv(1.0, self.matrix, beta, lower=0) + (self.own - self.matrix.diagonal()) * beta

    def solver(self, diagonal: np.ndarray) -> Solver:
        mirror(self.matrix.T)
        np.fill_diagonal(self.matrix, self.own + diagonal)
        _, failed = linalg.lapack.dpotrf(self.matrix, lower=1, clean=0, overwrite_a=1)
        if failed:
            raise linalg.LinAlgError
        return lambda right: linalg.cho_solve((self.matrix, True), right, check_finite=False)


@dataclass(frozen=True, eq=False)
class FeatureSystem:
    """K = Z Zᵀ with Z = ``features[rows]``, solved by Woodbury's identity in time linear in the rows."""

    features: np.ndarray
    rows: np.ndarray

    @cached_property
    def squares(self) -> np.ndarray:
        return np.einsum("ij,ij->i", self.features, self.features)[self.rows]

    def weights(self, beta: np.ndarray) -> np.ndarray:
        return _combine(self.features, self.rows, beta)

    def times(self, beta: np.ndarray) -> np.ndarray:
        return _project(self.features, self.rows, self.weights(beta))

    def solver(self, diagonal: np.ndarray) -> Solver:
        """Rows that add little to I + Zᵀ D⁻¹ Z are summed in float32, which is twice as quick."""
        shares = self.squares / diagonal
        order = np.argsort(shares)
        light, heavy = np.split(order, [np.searchsorted(shares[order].cumsum(), LIGHT)])
        system = np.eye(self.features.shape[1], dtype=np.float32, order="F")
        for rows, dtype in ((light, np.float32), (heavy, np.float64)):
            system = system.astype(dtype, copy=False)
            add = linalg.get_blas_funcs("syrk", [system])
            for span in spans(len(rows), 2**22 // len(system)):
                part = self.features[self.rows[rows[span]]] * (diagonal[rows[span], None] ** -0.5).astype(dtype)
                system = add(1.0, part.T, 1.0, system, lower=1, overwrite_c=1)
        factor = linalg.cho_factor(system, lower=True, overwrite_a=True, check_finite=False)

        def roughly(right: np.ndarray) -> np.ndarray:
            weights = linalg.cho_solve(factor, self.weights(right / diagonal), check_finite=False)
            return (right - _project(self.features, self.rows, weights)) / diagonal

        def solve(right: np.ndarray) -> np.ndarray:  # Woodbury loses digits late on; one refinement regains them
            found = roughly(right)
            return found + roughly(right - self.times(found) - diagonal * found)

        return solve


@compiled("contract")
def _combine(features: np.ndarray, rows: np.ndarray, beta: np.ndarray) -> np.ndarray:
    weights = np.zeros(features.shape[1])
    for i, row in enumerate(rows):
        if beta[i]:
            for k in range(len(weights)):
                weights[k] += beta[i] * features[row, k]
    return weights


@compiled("contract", "reassoc")
def _project(features: np.ndarray, rows: np.ndarray, weights: np.ndarray) -> np.ndarray:
    values = np.empty(len(rows))
    for i, row in enumerate(rows):
        total = 0.0
        for k in range(len(weights)):
            total += weights[k] * features[row, k]
        values[i] = total
    return values


def duality_gap(bound: np.ndarray, beta: np.ndarray, residual: np.ndarray, bias: float) -> float:
    """(primal − dual) / primal: a certificate, as the optimum lies between the two."""
    labels = np.sign(bound)
    norm = beta @ (labels - residual)
    margins, C = labels * (labels - residual + bias), abs(bound)
    # Any primal point bounds the optimum. With a large C, one just clear of the margin bounds it more tightly.
    primal = min(scale**2 * norm / 2 + C @ np.maximum(1 - scale * margins, 0) for scale in (1, 1.001))
    return float(abs(primal - (labels @ beta - norm / 2)) / primal) if primal > 0 else 0.0


def interior_point(system: System, bound: np.ndarray) -> tuple[np.ndarray, float, float]:
    """The best β and bias that were reached, and their duality gap."""
    y, C = np.sign(bound), abs(bound)
    positive = np.mean(y > 0)
    alpha = C * np.where(y > 0, 1 - positive, positive) / 2  # inside the box, with Σ β = 0
    level = max(float(abs(y - system.times(y * alpha)).mean()), 1.0)
    # Rows 0 and 1: the distances to the lower and the upper bound, and their multipliers.
    room = np.stack([alpha, C - alpha])
    price, bias = level * C.mean() / 2 / room, 0.0
    best, stalled = (y * alpha, bias, np.inf), 0
    for _ in range(STEPS):
        beta = y * room[0]
        residual = y - system.times(beta)
        gap = duality_gap(bound, beta, residual, bias)
        stalled = stalled + 1 if gap >= best[2] and best[2] < 1e-3 else 0
        best = (beta, bias, gap) if gap < best[2] else best
        if gap < GAP or stalled == 2:
            break
        d_room, d_price, shift = _mehrotra_step(system, y, room, price, residual - bias)
        room, price, bias = room + d_room, price + d_price, bias + shift
    return best


def _mehrotra_step(
    system: System, y: np.ndarray, room: np.ndarray, price: np.ndarray, residual: np.ndarray
) -> tuple[np.ndarray, np.ndarray, float]:
    """The changes of room, price and bias: a trial step tells how far to lower the barrier for the real one."""
    solve = _regularised(system, (price / room).sum(axis=0))
    ones = solve(np.ones(len(y)))

    def direction(aim: np.ndarray | float) -> tuple[np.ndarray, np.ndarray, float, float]:
        pull = aim / room
        move = solve(residual + y * (pull[0] - pull[1]))
        shift = (move.sum() + y @ room[0]) / ones.sum()
        d_room = np.outer([1, -1], y * (move - shift * ones))
        d_price = pull - price - price / room * d_room
        return d_room, d_price, shift, 0.995 / max((-d_room / room).max(), (-d_price / price).max(), 0.995)

    d_room, d_price, _, length = direction(0.0)
    mean = (room * price).mean()
    reachable = ((room + length * d_room) * (price + length * d_price)).mean()
    d_room, d_price, shift, length = direction(mean * (reachable / mean) ** 3 - d_room * d_price)
    return length * d_room, length * d_price, length * shift


def _regularised(system: System, diagonal: np.ndarray) -> Solver:
    """Rounding can leave K slightly indefinite. More on the diagonal only shortens the step."""
    while True:
        try:
            return system.solver(diagonal)
        except linalg.LinAlgError:
            diagonal = np.maximum(diagonal, 100 * diagonal.min())
