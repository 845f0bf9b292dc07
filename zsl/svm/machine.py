"""Training, for the classifier and the regressor alike: how to hold the kernel, and which solver to run."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

import numpy as np
import psutil
from scipy import sparse
from sklearn.utils import Tags, check_random_state

from zsl.notes import note

from . import hinge, least_squares
from .blocks import Matrix, sample_rows
from .held_out import HeldOut, Solution, by_folds, shuffled_by_stratum, stratified_sample
from .kernel import Basis, Kernel, Linear, Precomputed, Widths, choose_blocks, dot_products, kernel_on
from .nystrom import nystrom_features
from .scoring import Scorer

KERNELS = ("auto", "chi2", "rbf", "linear", "precomputed")
DEFAULT_C = 1.5  # over the kernel's mean diagonal
DEFAULT_MEMORY = 4.2e9
LEAST_RANK, MOST_RANK = 16, 4096


@dataclass(frozen=True, eq=False)
class _Problem:
    """Either a Gram matrix (n, n), or features (n, r) whose dot products are the kernel."""

    basis: Basis
    values: np.ndarray
    is_gram: bool
    to_basis: np.ndarray | None = None  # maps the solver's coefficients to those of the basis

    def mean_diagonal(self) -> float:
        own = self.values.diagonal() if self.is_gram else np.einsum("ij,ij->i", self.values, self.values)
        return float(own.mean(dtype=np.float64))


class KernelMachine(Scorer):
    """`CalibratedSVM` documents the parameters."""

    def __init__(
        self,
        kernel: str = "auto",
        blocks: Widths = None,
        C: float | None = None,
        *,
        gamma: float | None = None,
        gamma_scale: float = 1.0,
        normalize: bool | None = None,
        memory_gb: float | None = None,
        rank: int | None = None,
        random_state: Any = 0,
    ) -> None:
        self.kernel = kernel
        self.blocks = blocks
        self.C = C
        self.gamma = gamma
        self.gamma_scale = gamma_scale
        self.normalize = normalize
        self.memory_gb = memory_gb
        self.rank = rank
        self.random_state = random_state

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.pairwise = self.kernel == "precomputed"
        tags.input_tags.positive_only = self.kernel == "chi2"
        return tags

    def _check_parameters(self) -> None:
        if self.kernel not in KERNELS:
            raise ValueError(f"kernel={self.kernel!r} is unknown. Choose from {', '.join(KERNELS)}.")
        self._check_positive("C", "gamma", "gamma_scale", "memory_gb", "rank")

    def _train(self, X: Matrix, targets: np.ndarray, loss: str, holdout: float | None) -> HeldOut:
        """Fit float32 targets (rows, outputs), in which NaN keeps a row out of that output."""
        self._check_parameters()
        seed = check_random_state(self.random_state).randint(2**31 - 1)
        order = shuffled_by_stratum(targets, np.random.default_rng(seed))
        budget = (
            min(DEFAULT_MEMORY, psutil.virtual_memory().total / 2) if self.memory_gb is None else self.memory_gb * 1e9
        )
        problem = self._problem(X, order, budget, loss)
        self.C_ = C = float(self.C or DEFAULT_C / max(problem.mean_diagonal(), 1e-30))
        values, spare = problem.values, budget - problem.values.nbytes
        if loss == "hinge":
            fit = hinge.fit_gram if problem.is_gram else hinge.fit_features
            found, held = by_folds(lambda part: fit(values, part, C, seed, spare), values, targets, order, holdout)
        elif problem.is_gram:
            found, held = least_squares.fit_gram(values, targets, 1 / C, order, holdout, spare)
        else:
            found, held = least_squares.fit_features(values, targets, 1 / C, order, holdout)
        self._keep(problem, found)
        return held

    def _problem(self, X: Matrix, order: np.ndarray, budget: float, loss: str) -> _Problem:
        count, width = X.shape
        self.rank_: int | None = None
        if self.kernel == "precomputed":
            return _Problem(Precomputed(), _checked_gram(X), True)
        is_exact = self.kernel == "linear" or (4 * count**2 <= budget and (self.rank or count) >= count)
        rank = count if is_exact else min(count, int(self.rank or np.clip(budget / 4 // count, LEAST_RANK, MOST_RANK)))
        if sparse.issparse(X) and 4 * rank * width > budget:
            raise ValueError(
                f"These kernels need dense rows, and {rank:,} × {width:,} would take {4e-9 * rank * width:.1f} GB. "
                "Reduce the columns first, as with TruncatedSVD, or raise memory_gb."
            )
        blocks = choose_blocks(X, self.kernel, self.blocks, self.gamma, self.gamma_scale, self.normalize)
        if self.kernel == "linear":
            features = Linear(blocks).against(X)
            if count < width and loss != "hinge":
                return _Problem(Linear(blocks), dot_products(features), True, features.T)
            return _Problem(Linear(blocks), features, False)
        if is_exact:
            kernel = kernel_on(blocks, X)
            return _Problem(kernel, kernel.gram(), True)
        if self.rank is None:
            note(
                f"The kernel matrix of {count:,} rows would take {4e-9 * count**2:.3g} GB, over the budget of "
                f"{budget / 1e9:.3g} GB (memory_gb), so a Nyström approximation of rank {rank:,} takes its place."
            )
        # Shifted by one, so that the landmarks are not the very rows that calibration will take for new ones.
        self.rank_, kernel = rank, kernel_on(blocks, X, stratified_sample(np.roll(order, 1), rank))
        features, whitening = nystrom_features(kernel, X)
        return _Problem(kernel, features, False, whitening)

    def _keep(self, problem: _Problem, found: Solution) -> None:
        basis, coef = problem.basis, found.coef if problem.to_basis is None else problem.to_basis @ found.coef
        is_used = coef.any(axis=1)
        if isinstance(basis, Kernel) and 0 < is_used.mean() < 0.75:  # the support vectors alone
            basis, coef = Kernel(basis.blocks, tuple(rows[is_used] for rows in basis.rows)), coef[is_used]
        self.basis_, self.coef_, self.intercept_ = basis, coef.astype(np.float32, order="C"), found.bias
        self.converged_, self.gap_ = found.converged, found.gap
        if not found.converged.all():
            note(
                f"The solver did not converge for {np.sum(~found.converged)} of {len(found.gap)} outputs: the "
                f"largest relative gap is {found.gap.max():.2g}. Lower C, or scale the features (normalize=True)."
            )


def _checked_gram(X: Matrix) -> np.ndarray:
    if X.shape[0] != X.shape[1]:
        raise ValueError(
            f'With kernel="precomputed", X must be the square matrix of the training rows against themselves, '
            f"not of shape {X.shape}. Give that matrix, or name a kernel for these features."
        )
    gram, rows = Precomputed().against(X), sample_rows(X.shape[0], 256)
    part = gram[np.ix_(rows, rows)]
    slack, own = 1e-3 * abs(part).max(), part.diagonal()
    if abs(part - part.T).max() > slack or (2 * part - own - own[:, None]).max() > slack:
        raise ValueError(
            "The precomputed kernel must be symmetric and positive semi-definite, with the same rows in the same "
            "order along both sides. Give similarities, not distances."
        )
    return gram
