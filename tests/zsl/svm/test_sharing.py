from types import SimpleNamespace

import numpy as np
import psutil
import pytest

from zsl.svm import CalibratedSVM, KernelRidge, shared_kernels
from zsl.svm.blocks import Block


@pytest.fixture
def rows():
    rng = np.random.default_rng(0)
    y = np.arange(300) % 3
    return rng.poisson(rng.gamma(1, 2, (3, 80))[y]).astype(np.float32), y


@pytest.fixture
def pairs(monkeypatch):
    """The number of distances in each call that computed some."""
    counts, distances = [], Block.distances

    def counting(block, A, B, lower=False):
        counts.append(len(A) * len(B))
        return distances(block, A, B, lower)

    monkeypatch.setattr(Block, "distances", counting)
    return counts


def test_estimators_on_equal_rows_compute_no_distance_twice(rows, pairs):
    X, y = rows
    alone = KernelRidge(gamma=1).fit(X[:200], y[:200]).predict(X[200:])
    with shared_kernels():
        CalibratedSVM(gamma=1).fit(X[:200], y[:200]).predict(X[200:])
        pairs.clear()
        shared = KernelRidge(gamma=1).fit(X[:200].copy(), y[:200]).predict(X[200:].copy())
    assert pairs == []
    assert np.array_equal(shared, alone)


def test_rows_changed_in_place_are_not_mistaken_for_the_old_ones(rows):
    X, y = rows
    with shared_kernels(X):
        KernelRidge().fit(X, y).predict(X)
        X[5, :40] += 9
        shared = KernelRidge().fit(X, y).predict(X)
    np.testing.assert_allclose(shared, KernelRidge().fit(X, y).predict(X), atol=1e-4)


def test_folds_look_their_distances_up_and_give_the_answers_of_separate_runs(rows, pairs):
    X, y = rows
    X[y == 2] **= 2  # which would move the median, if the test rows leaked into it

    def run(left_out, **options):
        train = np.random.default_rng(0).permutation(np.flatnonzero(y != left_out))
        return KernelRidge("chi2", (50, 30), **options).fit(X[train], y[train]).predict(X[y == left_out])

    separate = [run(k) for k in range(3)]
    with shared_kernels(X):
        np.testing.assert_allclose([run(k) for k in range(3)], separate, atol=1e-4)
        pairs.clear()
        run(0, gamma=0.01)
    assert pairs == []


def test_nothing_is_kept_past_the_memory_limit_or_after_the_block(rows, pairs):
    X, y = rows
    with shared_kernels(X, memory_gb=1e-5):
        KernelRidge(gamma=1).fit(X, y)
        KernelRidge(gamma=1).fit(X, y)
    with shared_kernels():
        KernelRidge(gamma=1).fit(X, y)
    KernelRidge(gamma=1).fit(X, y)
    assert pairs == [300 * 300] * 4


def test_what_is_kept_gives_way_when_the_machine_runs_short(rows, pairs, monkeypatch):
    X, y = rows
    memory = SimpleNamespace(total=16e9, available=12e9)
    monkeypatch.setattr(psutil, "virtual_memory", lambda: memory)
    with shared_kernels(X):
        first = KernelRidge("chi2", gamma=0.01).fit(X[:200], y[:200])
        memory.available = 1e6
        pairs.clear()
        KernelRidge("chi2", gamma=0.01).fit(X[200:], y[200:])
        again = KernelRidge("chi2", gamma=0.01).fit(X[:200], y[:200])
    assert pairs == [100 * 100, 200 * 200]
    np.testing.assert_allclose(again.predict(X), first.predict(X), atol=1e-4)
