import numpy as np
import pytest
from scipy.spatial.distance import cdist, pdist
from sklearn.metrics.pairwise import additive_chi2_kernel, chi2_kernel, rbf_kernel
from threadpoolctl import threadpool_limits

from zsl.svm import choose_blocks, kernel_on
from zsl.svm.chi2 import chi2_distances
from zsl.svm.euclidean import squared_distances
from zsl.svm.product import product


def histograms(rows, columns, seed=0):
    rng = np.random.default_rng(seed)
    return rng.poisson(rng.gamma(0.5, 4, (rows, columns))).astype(np.float32)


@pytest.mark.parametrize("shape", [(1, 300, 50), (70, 1, 9), (70, 131, 257), (13, 2100, 1), (200, 65, 128)])
@pytest.mark.parametrize("scale", [1e-12, 1, 1e12])
def test_chi2_distances_equal_scikit_learns_at_any_shape_and_scale(shape, scale):
    a, b, columns = shape
    A, B = histograms(a, columns, 1) * np.float32(scale), histograms(b, columns, 2) * np.float32(scale)
    A[0] = B[0] = 0
    expected = -additive_chi2_kernel(A.astype(float), B.astype(float))
    np.testing.assert_allclose(chi2_distances(A, B), expected, rtol=2e-5)


def test_chi2_distances_hold_when_rows_differ_in_size_by_many_orders():
    X = histograms(100, 60) * np.logspace(-6, 6, 100, dtype=np.float32)[:, None]
    np.testing.assert_allclose(chi2_distances(X[:70], X), -additive_chi2_kernel(X.astype(float))[:70], rtol=2e-5)


def test_nearly_equal_rows_keep_their_digits():
    X = 1000 + np.random.default_rng(0).random((100, 40), np.float32)
    np.testing.assert_allclose(chi2_distances(X, X), -additive_chi2_kernel(X.astype(float)), rtol=1e-5)
    np.testing.assert_allclose(squared_distances(X, X), cdist(X, X, "sqeuclidean"), rtol=1e-5)


def test_the_chi2_kernel_is_the_sum_over_blocks_at_each_blocks_median():
    X, new = histograms(500, 170), histograms(40, 170, 1)
    kernel = kernel_on(choose_blocks(X, "chi2", (140, 30), gamma_scale=5), X)
    expected = 0
    for block in (slice(140), slice(140, None)):
        median = np.median(-additive_chi2_kernel(X[:, block].astype(float))[np.triu_indices(len(X), 1)])
        expected += chi2_kernel(np.vstack([X, new])[:, block].astype(float), X[:, block], gamma=5 / median)
    np.testing.assert_allclose(np.vstack([kernel.gram(), kernel.against(new)]), expected, atol=1e-5)
    assert np.array_equal(kernel.gram(), kernel.gram().T)


def test_the_rbf_kernel_equals_scikit_learns_far_from_the_origin():
    X = np.random.default_rng(0).normal(size=(600, 200))
    kernel = kernel_on(choose_blocks(X + 1e9, "rbf"), X + 1e9)
    expected = rbf_kernel(X, gamma=1 / np.median(pdist(X, "sqeuclidean")))
    np.testing.assert_allclose(kernel.gram(), expected, atol=1e-5)
    np.testing.assert_allclose(kernel.against(X[:2] + 1e9), expected[:2], atol=1e-5)


def test_auto_takes_chi2_for_histograms_and_rbf_for_embeddings_and_tables():
    rng = np.random.default_rng(0)
    parts = {
        "counts": (histograms(200, 100), "chi2"),
        "shares": (rng.dirichlet(np.ones(12), 200), "chi2"),
        "embedding": (rng.normal(size=(200, 256)), "rbf"),
        "table": (rng.random((200, 20)) * np.logspace(0, 6, 20), "rbf"),
        "a year among small columns": (np.c_[rng.integers(2000, 2020, 200), rng.random((200, 9))], "rbf"),
        "flags and an income": (np.c_[rng.random((200, 80)) < 0.1, rng.integers(10**5, size=200)], "rbf"),
    }
    arrays, kinds = zip(*parts.values(), strict=True)
    blocks = choose_blocks(np.hstack(arrays), blocks=[array.shape[1] for array in arrays])
    assert tuple(block.kind for block in blocks) == kinds


@pytest.mark.parametrize("width", [1, 47, 85, 200])
def test_the_product_of_chosen_rows_equals_numpys(width):
    rng = np.random.default_rng(0)
    A, B = rng.normal(size=(700, 1100)).astype(np.float32), rng.normal(size=(1050, width))
    rows = rng.permutation(700)[:555]
    np.testing.assert_allclose(product(A, B, rows), A[rows, :1050] @ B, atol=2e-4)


def test_the_gram_matrix_does_not_depend_on_the_number_of_threads():
    X = histograms(900, 70)
    kernel = kernel_on(choose_blocks(X), X)
    with threadpool_limits(1):
        alone = kernel.gram()
    assert np.array_equal(alone, kernel.gram())
