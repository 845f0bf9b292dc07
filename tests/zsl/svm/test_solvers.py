import numpy as np
import pytest
from scipy import optimize
from sklearn.linear_model import Ridge
from sklearn.metrics.pairwise import rbf_kernel
from sklearn.svm import SVC
from threadpoolctl import threadpool_limits

from zsl import Note
from zsl.svm import CalibratedSVM, KernelRidge, hinge, least_squares


def noisy_problem(rows, columns=8, outputs=3):
    rng = np.random.default_rng(0)
    X = rng.normal(size=(rows, columns)).astype(np.float32)
    scores = X @ rng.normal(size=(columns, outputs)) + 1.5 + rng.normal(size=(rows, outputs))
    return X, np.where(scores > 0, 1, -1).astype(np.float32)


def bordered_solution(K, targets, ridge):
    """The least-squares SVM's linear system, as Suykens and Vandewalle write it."""
    system = np.block([[K + ridge * np.eye(len(K)), np.ones((len(K), 1))], [np.ones((1, len(K))), 0]])
    solved = np.linalg.solve(system, np.r_[targets, 0])
    return solved[:-1], solved[-1]


@pytest.mark.parametrize(("gamma", "C"), [(0.5, 10), (0.05, 0.01), (0.05, 1), (0.005, 10), (0.05, 1000)])
def test_hinge_gives_libsvms_decision_values_on_sharp_and_smooth_kernels(gamma, C):
    X, targets = noisy_problem(900)
    K, targets = rbf_kernel(X, X[:700], gamma=gamma), targets[:700]
    targets[::3, 1] = np.nan
    found = hinge.fit_gram(K[:700], targets, C, seed=0, spare=1e9)
    assert found.converged.all()
    for m, column in enumerate(targets.T):
        rows = np.flatnonzero(np.isfinite(column))
        peer = SVC(kernel="precomputed", C=C, tol=1e-5).fit(K[np.ix_(rows, rows)], column[rows])
        ours = K[700:] @ found.coef[:, m] + found.bias[m]
        np.testing.assert_allclose(ours, peer.decision_function(K[700:, rows]), atol=0.02)
        assert abs(found.coef[:, m].sum()) < 1e-6 * C


@pytest.mark.parametrize(("rows", "columns"), [(700, 8), (300, 60), (80, 200)])
@pytest.mark.parametrize("C", [0.01, 1])
def test_linear_hinge_gives_libsvms_weights(rows, columns, C):
    X, targets = noisy_problem(rows, columns)
    found = hinge.fit_features(X, targets, C, seed=0, spare=1e9)
    peer = SVC(kernel="linear", C=C, tol=1e-5).fit(X, targets[:, 0])
    assert found.converged.all()
    np.testing.assert_allclose(X @ found.coef[:, 0] + found.bias[0], peer.decision_function(X), atol=0.02)


def test_linear_hinge_at_a_huge_c_reaches_the_least_hinge_loss_of_a_linear_programme():
    X, targets = noisy_problem(400, 30, outputs=1)
    y = targets[:, 0] * np.where(np.arange(400) % 5, 1, -1)
    found = hinge.fit_features(100 * X, y[:, None], 1000, seed=0, spare=1e9)
    constraints = -np.c_[y[:, None] * X, y, np.eye(400)]
    bounds = [(None, None)] * 31 + [(0, None)] * 400
    least = optimize.linprog(np.r_[np.zeros(31), np.ones(400)], constraints, -np.ones(400), bounds=bounds).fun
    assert found.converged.all()
    assert np.maximum(1 - y * (100 * X @ found.coef[:, 0] + found.bias[0]), 0).sum() == pytest.approx(least, rel=1e-4)


def test_the_interior_point_method_gives_libsvms_answer(monkeypatch):
    monkeypatch.setattr(hinge, "_sweep_gram", lambda gram, dual, *_: dual.measure_gaps())
    X, targets = noisy_problem(300, outputs=1)
    K = rbf_kernel(X, gamma=0.05)
    found = hinge.fit_gram(K, targets, 100, seed=0, spare=1e9)
    peer = SVC(kernel="precomputed", C=100, tol=1e-6).fit(K, targets[:, 0])
    np.testing.assert_allclose(K @ found.coef[:, 0] + found.bias, peer.decision_function(K), atol=1e-3)


def test_a_solver_that_runs_out_of_work_says_so(monkeypatch):
    monkeypatch.setattr(hinge, "MOST_WORK", 1)
    monkeypatch.setattr(hinge, "SHARED_SWEEPS", 1)
    X, targets = noisy_problem(300)
    with pytest.warns(Note, match="did not converge for 3 of 3"):
        model = CalibratedSVM("rbf", C=1000, loss="hinge", memory_gb=0.0004).fit(X, targets > 0)
    assert not model.converged_.any()


def test_hinge_does_not_depend_on_the_number_of_threads():
    X, targets = noisy_problem(1100, outputs=4)
    K = rbf_kernel(X)
    with threadpool_limits(1):
        alone = hinge.fit_gram(K, targets, 1, seed=0, spare=1e9)
    assert np.array_equal(alone.coef, hinge.fit_gram(K, targets, 1, seed=0, spare=1e9).coef)


@pytest.mark.parametrize("is_iterative", [False, True])
def test_least_squares_solves_its_linear_system_on_each_outputs_known_rows(is_iterative):
    X, targets = noisy_problem(400, outputs=5)
    targets[:, 3], targets[:, 4], targets[::4, 1] = -targets[:, 0], 1, np.nan
    K = rbf_kernel(X)
    if is_iterative:
        found = least_squares.iterate(K, targets, 0.1)
    else:
        found, _ = least_squares.fit_gram(K, targets, 0.1, np.arange(400), None, spare=1e9)
    assert found.converged.all()
    for m, column in enumerate(targets.T):
        rows = np.flatnonzero(np.isfinite(column))
        coef, bias = bordered_solution(K[np.ix_(rows, rows)], column[rows], 0.1)
        np.testing.assert_allclose(K @ found.coef[:, m] + found.bias[m], K[:, rows] @ coef + bias, atol=5e-3)


@pytest.mark.parametrize(("kernel", "columns"), [("rbf", 8), ("linear", 8), ("linear", 100)])
def test_held_out_scores_are_those_of_a_model_trained_without_the_row(kernel, columns, monkeypatch):
    monkeypatch.setattr(least_squares, "LEFT_OUT", 10)
    X, targets = noisy_problem(60, columns)
    model = KernelRidge(kernel, C=2, gamma=0.1).fit(X, targets)
    assert len(model.held_out_.rows) == 10
    for row, scores in zip(model.held_out_.rows, model.held_out_.scores, strict=True):
        without = KernelRidge(kernel, C=2, gamma=0.1).fit(np.delete(X, row, 0), np.delete(targets, row, 0))
        np.testing.assert_allclose(scores, without.predict(X[[row]])[0], atol=1e-4)


@pytest.mark.parametrize("columns", [8, 300])
def test_linear_kernel_ridge_is_ridge_regression(columns):
    X, _ = noisy_problem(120, columns)
    y = 1e6 + X[:, 0].astype(float) + np.sin(X[:, 1])
    ours, peer = KernelRidge("linear", C=0.5).fit(X[:90], y[:90]), Ridge(alpha=2).fit(X[:90].astype(float), y[:90])
    np.testing.assert_allclose(ours.predict(X[90:]), peer.predict(X[90:]), atol=1e-3, rtol=0)


@pytest.mark.parametrize("loss", ["least-squares", "hinge"])
def test_past_the_memory_budget_nystrom_takes_over_says_so_and_stays_close(loss):
    X, targets = noisy_problem(900, columns=3)
    exact = CalibratedSVM(loss=loss, holdout=0.2).fit(X, targets > 0)
    with pytest.warns(Note, match="Nyström approximation of rank 111"):
        small = CalibratedSVM(loss=loss, holdout=0.2, memory_gb=0.0004).fit(X, targets > 0)
    assert (small.rank_, len(small.coef_), exact.rank_) == (111, 111, None)
    assert abs(small.predict_proba(X) - exact.predict_proba(X)).mean() < 0.005
