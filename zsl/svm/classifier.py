"""The calibrated SVM, a scikit-learn classifier."""

from __future__ import annotations

from typing import Any

import numpy as np
from scipy import special

from .calibration import fit_sigmoids
from .held_out import strata
from .kernel import Widths
from .machine import KernelMachine
from .scoring import ScoreClassifier

LOSSES = ("least-squares", "hinge")


class CalibratedSVM(ScoreClassifier, KernelMachine):
    """Kernel SVMs that share one Gram matrix, with probabilities from rows that they did not train on.

    ``fit(X, y)`` with a label for each row is binary or one-against-the-rest classification. With a matrix of
    0 and 1 there is an SVM for each column, and NaN keeps a row out of that column's training.

    Parameters
    ----------
    kernel : "auto", "chi2", "rbf", "linear" or "precomputed"
        "auto" takes χ² for each block that holds histograms, and RBF for any other.
    blocks : tuple of int, or dict from name to int
        Each block's number of columns. The kernel is the sum of the blocks' kernels.
    C : float
        The weight of the loss. The default is 1.5 over the kernel's mean diagonal.
    loss : "least-squares" or "hinge"
        "hinge" is libsvm's problem.
    gamma, gamma_scale : float
        A block's kernel is exp(−gamma × gamma_scale × distance). The default gamma is 1 over the block's median
        distance between training rows.
    normalize : bool
        Divide histograms by their sums and standardise other columns. By default, only under kernel="auto".
    holdout : float
        Keep this share of the rows for calibration alone. By default the final SVMs train on every row, and
        are calibrated on cross-validated scores.
    balanced : bool
        Calibrate as if every class, or every distinct row of a target matrix, were equally frequent.
    memory_gb : float
        The most that the Gram matrix may take: by default 4.2, or half the machine's memory if that is less.
        Past it, a Nyström approximation that fits takes its place.
    rank : int
        Use a Nyström approximation of this rank, whatever the budget.
    random_state : int
        Seeds the held-out rows, the landmarks and the solver's order.

    Attributes
    ----------
    converged_, gap_ : (outputs,)
        The solver's verdict, and its relative duality gap (hinge) or residual (least squares).
    held_out_ : HeldOut
        The training rows that calibration used, and their scores from SVMs that did not train on them.
    rank_ : int or None
        The rank of the Nyström approximation, if one was used.

    Examples
    --------
    >>> from sklearn.datasets import load_wine
    >>> X, y = load_wine(return_X_y=True)
    >>> CalibratedSVM().fit(X[::2], y[::2]).predict_proba(X[1::2]).shape
    (89, 3)
    """

    def __init__(
        self,
        kernel: str = "auto",
        blocks: Widths = None,
        C: float | None = None,
        *,
        loss: str = "least-squares",
        gamma: float | None = None,
        gamma_scale: float = 1.0,
        normalize: bool | None = None,
        holdout: float | None = None,
        balanced: bool = False,
        memory_gb: float | None = None,
        rank: int | None = None,
        random_state: Any = 0,
    ) -> None:
        super().__init__(
            kernel,
            blocks,
            C,
            gamma=gamma,
            gamma_scale=gamma_scale,
            normalize=normalize,
            memory_gb=memory_gb,
            rank=rank,
            random_state=random_state,
        )
        self.loss = loss
        self.holdout = holdout
        self.balanced = balanced

    def fit(self, X: Any, y: Any, balance: np.ndarray | None = None) -> CalibratedSVM:
        """Train on X (rows, columns), with labels (rows,) or a matrix (rows, outputs) of 0, 1 and NaN.

        ``balance`` (rows,) weights the rows in calibration, in place of what ``balanced`` would infer from y.
        """
        if self.loss not in LOSSES:
            raise ValueError(f"loss={self.loss!r} is unknown. Choose from {', '.join(LOSSES)}.")
        if self.holdout is not None and not (isinstance(self.holdout, float) and 0 < self.holdout < 1):
            raise ValueError(f"holdout={self.holdout!r} must be a share between 0 and 1, or None.")
        X = self._checked(X, reset=True)
        targets = self._targets(X, y)
        self.held_out_ = self._train(X, targets, self.loss, self.holdout)
        groups = strata(targets)
        sizes = np.bincount(groups)
        weights = (len(groups) / len(sizes) / sizes)[groups] if self.balanced else np.ones(len(groups))
        weights = weights if balance is None else np.asarray(balance, dtype=float)
        self.slope_, self.offset_ = fit_sigmoids(self.held_out_, targets, weights, self._is_multiclass())
        return self

    def margins(self, X: Any) -> np.ndarray:
        """The SVMs' own decision values (rows, outputs), before calibration."""
        return self._outputs(X)

    def _logits(self, scores: np.ndarray) -> np.ndarray:
        logits = self.slope_ * scores + self.offset_
        return special.log_expit(logits) if self._is_multiclass() else logits  # the sigmoids are then normalised
