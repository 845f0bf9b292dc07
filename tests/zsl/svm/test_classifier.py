import pickle
import tracemalloc

import numpy as np
import pandas as pd
import pytest
from scipy import sparse, special
from sklearn.datasets import load_digits, load_wine, make_blobs
from sklearn.linear_model import LogisticRegression
from sklearn.metrics.pairwise import euclidean_distances, rbf_kernel
from sklearn.model_selection import cross_val_score
from sklearn.svm import SVC
from sklearn.utils.estimator_checks import check_estimator

from zsl.svm import CalibratedSVM, KernelRidge

LOSSES = ["least-squares", "hinge"]


def logistic_rows(rows, seed=0, bias=0.0):
    rng = np.random.default_rng(seed)
    X = rng.normal(size=(rows, 4))
    p = special.expit(2 * X[:, 0] - X[:, 1] + bias)
    return X, (rng.random(rows) < p).astype(int), p


@pytest.mark.parametrize("model", [CalibratedSVM(), CalibratedSVM("linear", loss="hinge"), KernelRidge()], ids=repr)
def test_the_estimator_checks_pass(model):
    results = check_estimator(model, on_fail=None, on_skip=None)
    assert {each["check_name"]: each["exception"] for each in results if each["status"] == "failed"} == {}


@pytest.mark.parametrize("loss", LOSSES)
def test_probabilities_approach_the_true_ones(loss):
    X, y, p = logistic_rows(2500, bias=1)
    model = CalibratedSVM("linear", loss=loss).fit(X[:2000], y[:2000])
    assert abs(model.predict_proba(X[2000:])[:, 1] - p[2000:]).mean() < 0.03


@pytest.mark.parametrize("loss", LOSSES)
def test_an_svm_that_memorises_noise_is_not_made_confident(loss):
    X, y, _ = logistic_rows(600)
    y = np.random.default_rng(1).permutation(y)
    model = CalibratedSVM(C=1000, loss=loss, gamma_scale=30).fit(X[:400], y[:400])
    assert ((model.margins(X[:400])[:, 0] > 0) == y[:400]).mean() > 0.98
    assert abs(model.predict_proba(X[400:]) - 0.5).mean() < 0.07


def test_a_holdout_is_platt_scaling_of_libsvm_trained_on_the_other_rows():
    X, y, _ = logistic_rows(1500)
    model = CalibratedSVM("rbf", C=2, loss="hinge", gamma=0.2, holdout=0.4).fit(X, y)
    held = model.held_out_.rows
    scores = SVC(C=2, gamma=0.2).fit(np.delete(X, held, 0), np.delete(y, held)).decision_function(X)[:, None]
    expected = LogisticRegression(C=1e6).fit(scores[held], y[held]).predict_proba(scores)
    assert len(held) == 600
    np.testing.assert_allclose(model.predict_proba(X), expected, atol=0.01)


def test_balanced_calibration_forgets_how_frequent_each_class_was():
    X, y, p = logistic_rows(3000, bias=-2.5)
    even = special.expit(special.logit(p) - special.logit(y.mean()))
    assert abs(CalibratedSVM("linear", balanced=True).fit(X, y).predict_proba(X)[:, 1] - even).mean() < 0.03


def test_the_defaults_serve_unscaled_columns_and_pixel_counts():
    assert cross_val_score(CalibratedSVM(), *load_wine(return_X_y=True), cv=3).mean() > 0.96
    assert cross_val_score(CalibratedSVM(), *load_digits(return_X_y=True), cv=2).mean() > 0.94


def test_one_stray_value_does_not_silence_its_column():
    X, y, _ = logistic_rows(400)
    clean = CalibratedSVM().fit(X, y).predict_proba(X)
    X[0, 0] = 9999
    assert abs(CalibratedSVM().fit(X, y).predict_proba(X) - clean).mean() < 0.01


def test_a_columns_unit_and_origin_do_not_matter():
    X, y = load_wine(return_X_y=True)
    other = X * np.logspace(-8, 8, 13) - np.logspace(-6, 10, 13)
    np.testing.assert_allclose(
        CalibratedSVM().fit(other, y).predict_proba(other), CalibratedSVM().fit(X, y).predict_proba(X), atol=1e-4
    )


@pytest.mark.parametrize("loss", LOSSES)
@pytest.mark.parametrize("holdout", [None, 0.1])
def test_constant_rare_and_unknown_outputs_work(loss, holdout):
    X, y = make_blobs([60, 60, 1], centers=[[0, 0], [5, 0], [0, 9]], random_state=0)
    Y = np.c_[y == 1, y == 2, np.zeros(121), np.ones(121), np.full(121, np.nan)]
    P = CalibratedSVM(C=10, loss=loss, holdout=holdout).fit(X, Y).predict_proba([[0, 0], [5, 0], [0, 9]])
    assert (P[:, :2] > 0.5).tolist() == [[False, False], [True, False], [False, True]]
    np.testing.assert_allclose(P[:, 2:], [[1 / 123, 122 / 123, 0.5]] * 3)


@pytest.mark.parametrize("loss", LOSSES)
@pytest.mark.parametrize("sizes", [[1, 1], [1, 1, 1, 1], [2, 2, 2, 2], [40, 3, 2, 1]])
def test_classes_with_very_few_rows_are_recognised(loss, sizes):
    centres = np.random.default_rng(0).normal(0, 10, (len(sizes), 6))
    X, y = make_blobs(sizes, centers=centres, random_state=0)
    names = np.array(["d", "c", "b", "a"])
    assert CalibratedSVM(loss=loss).fit(X, names[y]).predict(centres).tolist() == names[: len(sizes)].tolist()


@pytest.mark.parametrize("loss", LOSSES)
def test_nan_keeps_a_row_out_of_that_output_alone(loss):
    X, y, _ = logistic_rows(200)
    Y = np.c_[y, np.where(np.arange(200) < 120, y, np.nan)]
    model = CalibratedSVM("rbf", C=1, gamma=0.2, loss=loss)
    both = model.fit(X, Y).margins(X)
    np.testing.assert_allclose(both[:, 0], model.fit(X, y).margins(X)[:, 0], atol=0.01)
    np.testing.assert_allclose(both[:, 1], model.fit(X[:120], y[:120]).margins(X)[:, 0], atol=0.01)


def test_a_precomputed_kernel_gives_the_named_kernels_answer():
    X, y, _ = logistic_rows(200)
    K = rbf_kernel(X, X[:150], gamma=0.2)
    named = CalibratedSVM("rbf", gamma=0.2).fit(X[:150], y[:150]).predict_proba(X[150:])
    given = CalibratedSVM("precomputed").fit(K[:150], y[:150]).predict_proba(K[150:])
    np.testing.assert_allclose(given, named, atol=1e-4)


def test_every_container_of_the_same_numbers_gives_the_same_answer(tmp_path):
    X, y = (part[:200] for part in load_digits(return_X_y=True))
    np.save(tmp_path / "X.npy", X)
    expected = CalibratedSVM().fit(X, y).predict_proba(X)
    mapped = np.load(tmp_path / "X.npy", mmap_mode="r")
    for same in (
        mapped,
        X.astype(np.float16),
        X.astype(np.uint8),
        sparse.coo_array(X),
        pd.DataFrame(X),
        X.tolist(),
        np.asfortranarray(X),
    ):
        model = pickle.loads(pickle.dumps(CalibratedSVM().fit(same, y)))
        np.testing.assert_allclose(model.predict_proba(same), expected, atol=1e-4)


def test_prediction_takes_memory_for_its_result_and_not_for_its_input(tmp_path):
    X, y = make_blobs(200, 200, centers=2, random_state=0)
    model = CalibratedSVM().fit(X, y)
    np.save(tmp_path / "X.npy", np.tile(X.astype(np.float16), (500, 1)))
    mapped = np.load(tmp_path / "X.npy", mmap_mode="r")
    model.predict(mapped[:3000])
    tracemalloc.start()
    labels = model.predict(mapped)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert np.array_equal(labels, np.tile(y, 500))
    assert peak < mapped.nbytes / 2


def spoiled(X, value):
    X = X.copy()
    X[7, 2] = value
    return X


X, y = np.random.default_rng(0).random((30, 5)), np.arange(30) % 2


@pytest.mark.parametrize(
    ("options", "rows", "labels", "message"),
    [
        ({}, spoiled(X, np.nan), y, "NaN at row 7, column 2.*SimpleImputer"),
        ({"kernel": "chi2"}, spoiled(X, -1), y, 'Negative values.*column 2.*kernel="rbf"'),
        ({"kernel": "rbf"}, spoiled(X, 1e30), y, "Column 2.*too large"),
        ({"blocks": (2, 2)}, X, y, "add up to 4 columns, but X has 5"),
        ({"blocks": 5}, X, y, "each block's number of columns"),
        ({"kernel": "poly"}, X, y, "Choose from auto, chi2"),
        ({"loss": "log"}, X, y, "Choose from least-squares, hinge"),
        ({"C": 0}, X, y, "C=0 must be a positive number"),
        ({"holdout": 10}, X, y, "share between 0 and 1"),
        ({"kernel": "precomputed"}, X, y, "square matrix"),
        ({"kernel": "precomputed"}, euclidean_distances(X), y, "similarities, not distances"),
        ({}, X, y[1:], "30 rows but y has 29"),
        ({}, X, np.c_[y, 2 * y], "only 0, 1 and NaN"),
        ({}, sparse.eye_array(30, 10**8, format="csr"), y, "TruncatedSVD"),
    ],
)
def test_bad_training_input_is_refused_with_its_cause(options, rows, labels, message):
    with pytest.raises(ValueError, match=message):
        CalibratedSVM(**options).fit(rows, labels)


@pytest.mark.parametrize(
    ("rows", "message"),
    [(X[:, :4], "4 features.*expecting 5"), (spoiled(X, np.inf), "infinity at row 7"), (-X, "Negative values")],
)
def test_bad_new_rows_are_refused_with_their_cause(rows, message):
    with pytest.raises(ValueError, match=message):
        CalibratedSVM("chi2").fit(X, y).predict(rows)
