"""Many logistic regressions on the same features, each pass over the rows being one matrix product."""

from __future__ import annotations

from collections import deque
from dataclasses import dataclass

import numpy as np
from scipy import linalg

from zsl.compiled import in_threads, spans
from zsl.progress import track
from zsl.svm.product import product, transposed

RANK = 768  # principal axes whose curvature the solver is told of
MEMORY, STEPS = 10, 1000


@dataclass(frozen=True, eq=False)
class Design:
    """Centred features with an implied column of ones. Weights are (columns + 1, problems, classes or 1)."""

    features: np.ndarray  # (n, d)
    columns: np.ndarray  # (d, n), C-ordered
    axes: np.ndarray  # (d, r), the leading principal axes
    scatter: np.ndarray  # (r,), the sum of squares along each, ascending
    mean_square: float

    @classmethod
    def of(cls, features: np.ndarray) -> Design:
        count, width = features.shape
        columns = transposed(features, np.arange(count))
        basis = np.eye(width) if width <= RANK else np.random.default_rng(0).normal(size=(width, RANK))
        for _ in range(0 if width <= RANK else 2):
            basis = linalg.qr(product(columns, product(features, basis)), mode="economic")[0]
        parts = (product(features[span], basis).astype(float) for span in spans(count, 8192))
        scatter, turn = np.linalg.eigh(sum(part.T @ part for part in parts))
        mean_square = np.einsum("ij,ij->i", features, features).mean(dtype=float)
        return cls(features, columns, basis @ turn, np.maximum(scatter, 0), float(mean_square) or 1.0)

    def logits(self, weights: np.ndarray) -> np.ndarray:
        flat = weights.reshape(len(weights), -1).astype(np.float32)
        return (product(self.features, flat[:-1]) + flat[-1]).reshape(-1, *weights.shape[1:])

    def gradient(self, errors: np.ndarray) -> np.ndarray:
        flat = errors.reshape(len(errors), -1)
        return np.vstack([product(self.columns, flat), flat.sum(axis=0, dtype=float)]).reshape(-1, *errors.shape[1:])

    def precondition(self, gradient: np.ndarray, curvature: np.ndarray, C: float) -> np.ndarray:
        """Newton's step if every row of a problem had that problem's mean ``curvature``."""
        flat, curvature = gradient.reshape(len(gradient), -1), np.repeat(curvature, gradient.shape[2])
        inverse = 1 / (np.outer(self.scatter, curvature) + 1 / C)
        step = self.axes @ ((inverse - inverse[0]) * (self.axes.T @ flat[:-1])) + inverse[0] * flat[:-1]
        return np.vstack([step, flat[-1] / (curvature * len(self.features))]).reshape(gradient.shape)


@dataclass(frozen=True, eq=False)
class Problems:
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

        loss, spread = np.sum(in_threads(part, spans(len(logits), 2**17 // logits[0].size)), axis=0)
        return loss, errors, np.maximum(spread / len(logits), 1e-9)

    def origin(self, design: Design) -> np.ndarray:
        """The weights that give every row the base rates."""
        weights = np.zeros((design.features.shape[1] + 1, *self.labels.shape[1:]))
        rates = ((self.labels & self.train[:, :, None]).sum(axis=0) + 0.5) / (self.train.sum(axis=0)[:, None] + 1)
        weights[-1] = np.log(rates if self.is_softmax else rates / (1 - rates))
        return weights

    def minimise(self, design: Design, C: float, start: np.ndarray | None, tolerance: float) -> tuple[np.ndarray, bool]:
        """Preconditioned L-BFGS on every problem in step."""
        weights = self.origin(design) if start is None else start
        penalty = np.r_[np.full(len(weights) - 1, 1 / C), 0][:, None, None]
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
