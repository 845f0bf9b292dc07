"""The classic SVM for many outputs at once. Targets are (n, outputs) of ±1, and NaN keeps a row out.

Three stages, each for the outputs that the last left unconverged: sweeps over all rows, in which outputs
share each read of the Gram matrix; sweeps over each output's own unsettled rows; and, once those have cost a
good part of what it would or are getting nowhere, the interior-point method.
"""

from __future__ import annotations

import itertools
from dataclasses import dataclass
from functools import partial

import numpy as np

from zsl.compiled import in_threads, spans, thread_count
from zsl.progress import track

from .held_out import Solution
from .interior import FeatureSystem, GramSystem, duality_gap, interior_point
from .kernel import dot_products
from .product import product, submatrix
from .smo import improve_block, optimality, spread

TOLERANCE = 1e-3  # libsvm's, on the same measure
GAP = 1e-4  # a duality gap that also counts as converged
HOPELESS = 0.1  # a gap that sweeps do not close in time, if it is left after a tenth of their allowance
SHARED_SWEEPS = 30
SHARED_BLOCK, OWN_BLOCK = 512, 1024
PATIENCE = 0.1

# Work is counted, not timed, so that results do not depend on the machine's load. The unit is about a nanosecond.
LEAST_WORK, MOST_WORK = 2e7, 3e11


@dataclass(frozen=True, eq=False)
class _Dual:
    """The state of every output, each array (outputs, n). `zsl.svm.smo` defines the terms."""

    bound: np.ndarray
    beta: np.ndarray
    residual: np.ndarray
    bias: np.ndarray  # (outputs,), as are the rest
    gap: np.ndarray
    converged: np.ndarray

    @classmethod
    def at_zero(cls, targets: np.ndarray, C: float) -> _Dual:
        labels, outputs = np.nan_to_num(targets.T).astype(np.float64, order="C"), targets.shape[1]
        return cls(
            C * labels, np.zeros_like(labels), labels, np.zeros(outputs), np.zeros(outputs), np.zeros(outputs, bool)
        )

    def unconverged(self, outputs: np.ndarray, tolerance: float = TOLERANCE) -> np.ndarray:
        """Bring these outputs' verdicts up to date, and return those that need more work."""
        for m in outputs:
            violation, self.bias[m], _, _ = optimality(self.bound[m], self.beta[m], self.residual[m])
            self.converged[m] = violation < tolerance
        return outputs[~self.converged[outputs]]

    def gap_of(self, m: int) -> float:
        return duality_gap(self.bound[m], self.beta[m], self.residual[m], self.bias[m])

    def measure_gaps(self) -> None:
        self.gap[:] = list(map(self.gap_of, range(len(self.gap))))

    def unsettled(self, m: int, rng: np.random.Generator) -> np.ndarray:
        """Rows that are free or want to move, shuffled, behind the pair that violates most."""
        bound, beta = self.bound[m], self.beta[m]
        _, bias, up, down = optimality(bound, beta, self.residual[m])
        wanted = np.where(self.residual[m] > bias, beta < np.maximum(bound, 0), beta > np.minimum(bound, 0))
        wanted[[up, down]] = False
        return np.r_[up, down, rng.permutation(np.flatnonzero(wanted))]

    def finish(self, m: int, rows: np.ndarray, system: GramSystem | FeatureSystem) -> None:
        beta, bias, gap = interior_point(system, self.bound[m, rows])
        if gap < self.gap[m]:
            self.beta[m, rows], self.bias[m], self.gap[m] = beta, bias, gap
        self.converged[m] = self.gap[m] < GAP


def fit_gram(gram: np.ndarray, targets: np.ndarray, C: float, seed: int, spare: float) -> Solution:
    """The Gram matrix is read in place. The last stage runs only if its float64 copy fits in ``spare`` bytes."""
    dual, fits = _Dual.at_zero(targets, C), 8 * len(gram) ** 2 <= spare
    _sweep_gram(gram, dual, seed, _interior_work(len(gram), None) / 3 if fits else MOST_WORK, fits)
    for m in track(np.flatnonzero(~dual.converged).tolist() if fits else (), "Interior point"):
        rows = np.flatnonzero(dual.bound[m])
        matrix = submatrix(gram, rows, np.float64)
        dual.finish(m, rows, GramSystem(matrix.T, matrix.diagonal().copy()))
    return Solution(dual.beta.T, dual.bias, dual.gap, dual.converged | (dual.gap < GAP))


def fit_features(features: np.ndarray, targets: np.ndarray, C: float, seed: int, spare: float) -> Solution:
    """For the kernel ``features @ features.T``. Coefficients weigh the features."""
    (count, width), dual = features.shape, _Dual.at_zero(targets, C)
    allowance = _interior_work(count, min(width, count)) / 3
    if count <= 8 * width and 4 * count**2 <= spare:
        _sweep_gram(dot_products(features), dual, seed, allowance, True)
    else:
        _sweep_features(features, dual, seed, allowance)
    # The sweeps saw float32 dot products, whose rounding a large C magnifies. The verdict is on exact ones.
    weights = np.zeros((width, targets.shape[1]))
    parts = spans(count, 2**21 // width)
    for span in parts:
        weights += features[span].T @ dual.beta[:, span].T
    for span in parts:
        dual.residual[:, span] = np.sign(dual.bound[:, span]) - (features[span] @ weights).T
    hard = dual.unconverged(np.arange(targets.shape[1]), 1.5 * TOLERANCE)
    dual.measure_gaps()
    for m in track(hard, "Interior point"):
        rows = np.flatnonzero(dual.bound[m])
        system = FeatureSystem(features, rows)
        if len(rows) < 1.5 * width:
            exact = features[rows].astype(np.float64)
            matrix = exact @ exact.T
            dual.finish(m, rows, GramSystem(matrix.T, matrix.diagonal().copy()))
        else:
            dual.finish(m, rows, system)
        weights[:, m] = system.weights(dual.beta[m, rows])
    return Solution(weights, dual.bias, dual.gap, dual.converged)


def _interior_work(count: int, width: int | None) -> float:
    flops = count**3 / 3 if width is None else count * width**2 + width**3 / 3
    return max(20 * (flops / 80 + count * (300 + 5 * (width or count / 2))), LEAST_WORK)


def _blocks(order: np.ndarray, size: int) -> list[np.ndarray]:
    return [np.sort(rows) for rows in np.array_split(order, -(-len(order) // size))]


def _sweep_gram(gram: np.ndarray, dual: _Dual, seed: int, allowance: float, can_finish: bool) -> None:
    """An output's steps do not depend on the others', so neither does the result on the number of threads."""
    gram = gram.view()
    gram.flags.writeable = False  # one compiled version serves writable and read-only input

    def sweep(blocks: list[np.ndarray], outputs: np.ndarray, group: int = 64) -> float:
        work = 20.0 * len(gram) + 5e4
        for rows in blocks:
            state = dual.bound, dual.beta, dual.residual
            change, steps = improve_block(gram, rows, rows, *state, outputs, TOLERANCE, PATIENCE)
            moved = spread(gram, rows, change, dual.residual, outputs, group)
            work += steps * (40 + len(rows) / 6) + moved * (len(gram) / 8 + len(rows))
        return work

    def alone(m: int) -> None:
        rng, work, outputs = np.random.default_rng(seed), 0.0, np.array([m])
        while work < allowance and len(dual.unconverged(outputs)):
            if can_finish and work > max(allowance / 10, LEAST_WORK) and dual.gap_of(m) > HOPELESS:
                break
            work += sweep(_blocks(dual.unsettled(m, rng), OWN_BLOCK), outputs, group=16)

    rng, active = np.random.default_rng(seed), dual.unconverged(np.arange(len(dual.bias)))
    for _ in track(range(SHARED_SWEEPS), "Training"):
        if len(active):
            groups = np.array_split(active, min(thread_count(), len(active)))
            in_threads(partial(sweep, _blocks(rng.permutation(len(gram)), SHARED_BLOCK)), groups)
            active = dual.unconverged(active)
    for span in track(spans(len(active), 8 * thread_count()), "Training the hardest outputs"):
        in_threads(alone, active[span])
    dual.measure_gaps()


def _sweep_features(features: np.ndarray, dual: _Dual, seed: int, allowance: float) -> None:
    """Shared sweeps that keep the weights up to date, and compute each block's kernel afresh."""
    rng, width = np.random.default_rng(seed), features.shape[1]
    weights, labels = np.zeros((width, len(dual.bias))), np.sign(dual.bound).astype(np.float32)
    active, work = dual.unconverged(np.arange(len(dual.bias))), 0.0
    for _ in track(itertools.count(), "Training"):
        if not len(active) or work > allowance:
            break
        unsettled = np.zeros(len(features), bool)
        for m in active:
            unsettled[dual.unsettled(m, rng)] = True
        for rows in _blocks(rng.permutation(np.flatnonzero(unsettled)), SHARED_BLOCK):
            part, cells = features[rows], np.ix_(active, rows)
            dual.residual[cells] = labels[cells] - product(part, weights[:, active]).T
            kernel = part @ part.T
            kernel.flags.writeable = False
            state = dual.bound, dual.beta, dual.residual
            improve = partial(
                improve_block, kernel, np.arange(len(rows)), rows, *state, tolerance=TOLERANCE, patience=PATIENCE
            )
            results = in_threads(improve, np.array_split(active, min(thread_count(), len(active))))
            weights[:, active] += (np.vstack([change for change, _ in results]) @ part).T
            work += (sum(steps for _, steps in results) * 130 + len(rows) ** 2 * (width / 150 + 1) + 3e5) / len(active)
        dual.residual[active] = labels[active] - product(features, weights[:, active]).T
        work += len(features) * (30 + width / 25)
        active = dual.unconverged(active)
