"""The scikit-learn classifier, and its search for C."""

from __future__ import annotations

from typing import Any

import numpy as np
from scipy import linalg
from sklearn.utils import check_random_state

from zsl.notes import note
from zsl.progress import track
from zsl.svm.held_out import held_out_folds, shuffled_by_stratum
from zsl.svm.kernel import Linear, Widths, choose_blocks
from zsl.svm.scoring import ScoreClassifier

from .solver import STEPS, Design, Problems

ROUGH, TIGHT = 1e-3, 1e-7  # the loss still to be gained, as a share: while choosing C, and in the end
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
        blocks: Widths = None,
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
        features, axes = self.basis_.against(X), None
        if 2 * len(features) < features.shape[1]:  # the weights lie in the span of the rows, so work there
            axes, triangle = linalg.qr(features.T, mode="economic", overwrite_a=True, check_finite=False)
            features = np.ascontiguousarray(triangle.T)
        design = Design.of(features)
        if self.C is None:
            self.C_, start = self._search(design, targets)
        else:
            self.C_, start = self.C, None
        weights, self.converged_ = self._stack(targets, [np.array([], int)]).minimise(design, self.C_, start, TIGHT)
        weights = weights.reshape(len(weights), -1)
        coef, self.intercept_ = weights[:-1].astype(np.float32), weights[-1]
        self.coef_ = coef if axes is None else axes @ coef
        if not self.converged_:
            note(f"Logistic regression did not converge in {STEPS} steps. Lower C, or use normalize=True.")
        return self

    def _stack(self, targets: np.ndarray, folds: list[np.ndarray]) -> Problems:
        labels = targets[:, None, :] if self._is_multiclass() else targets[:, :, None]
        known = np.isfinite(labels[:, :, 0])
        held = np.hstack([known & np.isin(np.arange(len(known)), fold)[:, None] for fold in folds])
        return Problems(
            np.tile(labels > 0, (1, len(folds), 1)), np.tile(known, len(folds)) & ~held, held, self._is_multiclass()
        )

    def _search(self, design: Design, targets: np.ndarray) -> tuple[float, np.ndarray | None]:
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
        best, misses = (np.inf, 0, problems.origin(design)), 0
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
