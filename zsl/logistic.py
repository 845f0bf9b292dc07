"""L2 logistic regression for many outputs and folds at once, each pass over the rows one matrix product."""

from __future__ import annotations

from collections import deque
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy import linalg
from sklearn.utils import check_random_state

from .compiled import in_threads, spans
from .notes import note
from .progress import track
from .svm.held_out import held_out_folds, shuffled_by_stratum
from .svm.kernel import Linear, choose_blocks
from .svm.product import product
from .svm.scoring import ScoreClassifier

RANK = 768  # principal axes whose curvature the solver is told of
MEMORY, STEPS = 10, 1000
ROUGH, TIGHT = 2e-4, 1e-7  # the loss still to be gained, as a share: while choosing C, and in the end
FACTOR, REACH = 4.0, 16  # the grid of C, and how far along it the search may go each way


class Logistic(ScoreClassifier):
    """scikit-learn's ``LogisticRegression`` problem, with y as for `CalibratedSVM`.

    Parameters
    ----------
    blocks : tuple of int
        Each block's number of columns. Under ``normalize`` every block counts equally.
    C : float
        By default, the one with the least cross-validated log-loss, which is then ``C_``.
    normalize : bool
        Take the square roots of histograms that sum to 1, and standardise other columns.
    folds : int
        By default, as many of five folds as hold out enough rows.
    """

    def __init__(
        self,
        blocks: Sequence[int] | None = None,
        C: float | None = None,
        *,
        normalize: bool = True,
        folds: int | None = None,
        random_state: Any = 0,
    ) -> None:
        self.blocks = blocks
        self.C = C
        self.normalize = normalize
        self.folds = folds
        self.random_state = random_state

    def fit(self, X: Any, y: Any) -> Logistic:
        self._check_positive("C", "folds")
        if self.folds == 1:
            raise ValueError("folds=1 leaves no rows to train on. Give at least 2.")
        X = self._checked(X, reset=True)
        targets = self._targets(X, y)
        self.basis_ = Linear(choose_blocks(X, "linear", self.blocks, normalize=self.normalize))
        design = _Design.of(self.basis_.against(X))
        if self.C is None:
            self.C_, start = self._search(design, targets)
        else:
            self.C_, start = self.C, None
        weights, self.converged_ = self._stack(targets, [np.array([], int)]).minimise(design, self.C_, start, TIGHT)
        weights = weights.reshape(len(weights), -1)
        self.coef_, self.intercept_ = weights[:-1].astype(np.float32), weights[-1]
        if not self.converged_:
            note(f"Logistic regression did not converge in {STEPS} steps. Lower C, or use normalize=True.")
        return self

    def _stack(self, targets: np.ndarray, folds: list[np.ndarray]) -> _Problems:
        labels = targets[:, None, :] if self._is_multiclass() else targets[:, :, None]
        known = np.isfinite(labels[:, :, 0])
        held = np.hstack([known & np.isin(np.arange(len(known)), fold)[:, None] for fold in folds])
        return _Problems(
            np.tile(labels > 0, (1, len(folds), 1)), np.tile(known, len(folds)) & ~held, held, self._is_multiclass()
        )

    def _search(self, design: _Design, targets: np.ndarray) -> tuple[float, np.ndarray | None]:
        """Walk along the grid while the held-out loss falls. Return the best C, and its folds' mean weights."""
        order = shuffled_by_stratum(
            targets, np.random.default_rng(check_random_state(self.random_state).randint(2**31 - 1))
        )
        folds = (
            [order[k :: self.folds] for k in range(self.folds)] if self.folds else held_out_folds(targets, order, None)
        )
        problems, centre = self._stack(targets, folds), 1 / design.mean_square
        if sum(map(len, folds)) < len(targets) / 20:  # nearly every row is the only one of its class
            return FACTOR**2 * centre, None
        patience = 1 if design.features.size * targets.shape[1] > 1e8 else 4  # small problems can look past a plateau
        best, misses = (np.inf, 0, None), 0
        for way in (1, -1):
            weights = best[2]
            for place in track(iter(range(min(way, 0), way * REACH, way)), "Choosing C"):
                weights, _ = problems.minimise(design, centre * FACTOR**place, weights, ROUGH)
                loss = problems.at(design.logits(weights), problems.held)[0].sum()
                best, misses = ((loss, place, weights), 0) if loss < best[0] * (1 - ROUGH) else (best, misses + 1)
                if misses >= patience:
                    break
            if best[1] > 0:
                break
        return centre * FACTOR ** best[1], best[2].reshape(len(best[2]), len(folds), -1, best[2].shape[2]).mean(axis=1)


@dataclass(frozen=True, eq=False)
class _Design:
    """Centred features with an implied column of ones. Weights are (columns + 1, problems, classes or 1)."""

    features: np.ndarray  # (n, d)
    transposed: np.ndarray  # (d, n), C-ordered
    axes: np.ndarray  # (d, r), the leading principal axes
    scatter: np.ndarray  # (r,), the sum of squares along each, ascending
    mean_square: float

    @classmethod
    def of(cls, features: np.ndarray) -> _Design:
        count, width = features.shape
        transposed = np.empty((width, count), np.float32)
        in_threads(lambda span: np.copyto(transposed[:, span], features[span].T), spans(count, 128))
        basis = np.eye(width) if width <= RANK else np.random.default_rng(0).normal(size=(width, RANK))
        for _ in range(0 if width <= RANK else 2):
            basis = linalg.qr(product(transposed, product(features, basis)), mode="economic")[0]
        parts = (product(features[span], basis).astype(float) for span in spans(count, 8192))
        scatter, turn = np.linalg.eigh(sum(part.T @ part for part in parts))
        mean_square = np.einsum("ij,ij->i", features, features).mean(dtype=float)
        return cls(features, transposed, basis @ turn, np.maximum(scatter, 0), float(mean_square) or 1.0)

    def logits(self, weights: np.ndarray) -> np.ndarray:
        flat = weights.reshape(len(weights), -1).astype(np.float32)
        return (product(self.features, flat[:-1]) + flat[-1]).reshape(-1, *weights.shape[1:])

    def gradient(self, errors: np.ndarray) -> np.ndarray:
        flat = errors.reshape(len(errors), -1)
        return np.vstack([product(self.transposed, flat), flat.sum(axis=0, dtype=float)]).reshape(-1, *errors.shape[1:])

    def precondition(self, gradient: np.ndarray, curvature: np.ndarray, C: float) -> np.ndarray:
        """Newton's step if every row of a problem had that problem's mean ``curvature``."""
        flat, curvature = gradient.reshape(len(gradient), -1), np.repeat(curvature, gradient.shape[2])
        inverse = 1 / (np.outer(self.scatter, curvature) + 1 / C)
        step = self.axes @ ((inverse - inverse[0]) * (self.axes.T @ flat[:-1])) + inverse[0] * flat[:-1]
        return np.vstack([step, flat[-1] / (curvature * len(self.features))]).reshape(gradient.shape)


@dataclass(frozen=True, eq=False)
class _Problems:
    """Independent problems on the same features: one for each fold, or for each fold and binary output."""

    labels: np.ndarray  # (n, problems, classes or 1), Boolean
    train: np.ndarray  # (n, problems), Boolean
    held: np.ndarray
    is_softmax: bool

    def at(self, logits: np.ndarray, rows: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """Over these rows: each problem's loss, its derivative by the logits, and its mean curvature."""
        errors = np.empty_like(logits)

        def part(span: slice) -> np.ndarray:
            values, labels, used = logits[span], self.labels[span], rows[span, :, None]
            top = values.max(axis=2, keepdims=True) if self.is_softmax else np.maximum(values, 0)
            p = np.exp(np.maximum(values - top, -50))
            total = p.sum(axis=2, keepdims=True) + (0 if self.is_softmax else np.exp(-top))
            p /= total
            errors[span] = (p - labels) * used
            loss = np.log(total) + (top - np.einsum("ipk,ipk->ip", values, labels)[:, :, None])
            spread = (p * (1 - p)).mean(axis=2, keepdims=True)
            return np.stack([(each * used).sum(axis=(0, 2), dtype=float) for each in (loss, spread)])

        loss, spread = sum(in_threads(part, spans(len(logits), 2**17 // logits[0].size)))
        return loss, errors, np.maximum(spread / len(logits), 1e-9)

    def minimise(
        self, design: _Design, C: float, start: np.ndarray | None, tolerance: float
    ) -> tuple[np.ndarray, bool]:
        """Preconditioned L-BFGS on every problem in step."""
        shape = (design.features.shape[1] + 1, *self.labels.shape[1:])
        weights = np.zeros(shape) if start is None else start
        penalty = np.r_[np.full(shape[0] - 1, 1 / C), 0][:, None, None]
        logits, history = design.logits(weights), _History()

        def objective(weights: np.ndarray, logits: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
            loss, errors, curvature = self.at(logits, self.train)
            return loss + _dot(weights, penalty * weights) / 2, errors, curvature

        loss, errors, curvature = objective(weights, logits)
        gradient = design.gradient(errors) + penalty * weights
        for _ in track(iter(range(STEPS)), "Training"):
            step = history.step(weights, gradient, design.precondition(gradient, curvature, C))
            promise = -_dot(gradient, step)
            is_open = promise > tolerance * (loss + 1)
            if not is_open.any():
                return weights, True
            change, length = design.logits(step), is_open.astype(np.float32)[:, None]
            for _ in range(30):
                trial = weights + length * step, logits + length * change
                reached, errors, _ = objective(*trial)
                is_worse = ~(reached <= loss - 1e-4 * length[:, 0] * promise + 1e-6 * (loss + 1))  # up to rounding
                if not is_worse.any():
                    break
                length[is_worse] /= 3
            (weights, logits), loss = trial, reached
            gradient = design.gradient(errors) + penalty * weights
        return weights, False


class _History:
    """L-BFGS's record of the last moves, and of how the gradient and the preconditioned gradient turned."""

    def __init__(self) -> None:
        self.last: tuple[np.ndarray, ...] = ()
        self.changes: deque[list[np.ndarray]] = deque(maxlen=MEMORY)

    def step(self, *point: np.ndarray) -> np.ndarray:
        """The next move, given the weights, their gradient and its preconditioned form."""
        if self.last:
            self.changes.append([(now - then).astype(np.float32) for now, then in zip(point, self.last, strict=True)])
        self.last = point
        rest, step, shares = -point[1].astype(np.float32), -point[2].astype(np.float32), []
        for move, turn, eased in reversed(self.changes):
            shares.append(_ratio(_dot(move, rest), _dot(move, turn), 0))
            rest -= shares[-1] * turn
            step -= shares[-1] * eased
        if self.changes:
            move, turn, eased = self.changes[-1]
            step *= _ratio(_dot(move, turn), _dot(turn, eased), 1)
        for move, turn, _ in self.changes:
            step += (shares.pop() - _ratio(_dot(turn, step), _dot(move, turn), 0)) * move
        return step


def _ratio(top: np.ndarray, bottom: np.ndarray, otherwise: float) -> np.ndarray:
    return np.divide(top, bottom, out=np.full_like(top, otherwise), where=(bottom > 0) & (top != 0))[:, None]


def _dot(a: np.ndarray, b: np.ndarray) -> np.ndarray:
    return np.einsum("dpk,dpk->p", a, b)
