import numpy as np
import pytest
from sklearn.datasets import load_wine, make_classification
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import log_loss
from sklearn.model_selection import cross_val_score
from sklearn.utils.estimator_checks import check_estimator

from zsl.classifiers import CLASSIFIERS, paper_logistic, paper_svm
from zsl.logistic import Logistic, solver


@pytest.mark.parametrize("name", CLASSIFIERS)
def test_each_named_classifier_copes_with_unscaled_columns(name):
    X, y = load_wine(return_X_y=True)
    assert cross_val_score(CLASSIFIERS[name](), X * np.logspace(-6, 6, 13), y, cv=2).mean() > 0.9


def test_the_papers_svm_calibrates_on_a_tenth_of_the_rows_that_support_nothing():
    X, y = load_wine(return_X_y=True)
    model = paper_svm(blocks=(6, 7)).fit(X, y == 0)
    held, support = X[model.held_out_.rows].astype(np.float32), np.hstack(model.basis_.rows)
    assert len(held) == 18
    assert not (held[:, None] == support).all(axis=2).any()


@pytest.mark.parametrize("classes", [2, 4])
@pytest.mark.parametrize("rank", [5, 100])
def test_logistic_regression_gives_scikit_learns_probabilities_on_badly_scaled_columns(classes, rank, monkeypatch):
    monkeypatch.setattr(solver, "RANK", rank)
    X, y = make_classification(400, 20, n_informative=6, n_classes=classes, flip_y=0.1, random_state=0)
    X = X * np.logspace(-1, 1.5, 20) + 50
    peer = LogisticRegression(C=0.5, solver="newton-cholesky", tol=1e-10).fit(X, y)
    ours = Logistic(C=0.5, normalize=False).fit(X, y)
    assert ours.converged_
    np.testing.assert_allclose(ours.predict_proba(X), peer.predict_proba(X), atol=5e-3)


def test_logistic_regression_gives_scikit_learns_probabilities_with_more_columns_than_rows():
    X, y = make_classification(80, 300, n_informative=6, n_classes=3, random_state=0)
    peer = LogisticRegression(C=0.1, tol=1e-8).fit(X[:50], y[:50]).predict_proba(X)
    np.testing.assert_allclose(Logistic(C=0.1, normalize=False).fit(X[:50], y[:50]).predict_proba(X), peer, atol=2e-3)


def test_each_logistic_output_trains_on_its_known_rows():
    X, y = make_classification(200, 6, flip_y=0.2, random_state=0)
    Y = np.c_[y, np.where(np.arange(200) < 120, 1 - y, np.nan), np.zeros(200)]
    P = Logistic(C=1, normalize=False).fit(X, Y).predict_proba(X)
    np.testing.assert_allclose(P[:, 0], LogisticRegression().fit(X, y).predict_proba(X)[:, 1], atol=2e-3)
    np.testing.assert_allclose(P[:, 1], LogisticRegression().fit(X[:120], y[:120]).predict_proba(X)[:, 0], atol=2e-3)
    assert P[:, 2].max() < 0.01


@pytest.mark.parametrize("noise", [0.02, 0.7])
def test_the_cross_validated_c_is_nearly_the_best_on_new_rows(noise):
    X, y = make_classification(2400, 60, n_informative=8, n_classes=3, flip_y=noise, random_state=0)

    def loss(model):
        return log_loss(y[400:], model.fit(X[:400], y[:400]).predict_proba(X[400:]))

    best = min(loss(LogisticRegression(C=C, max_iter=1000)) for C in np.logspace(-4, 1, 11))
    assert loss(paper_logistic()) < 1.03 * best


def test_logistic_regression_passes_the_estimator_checks():
    results = check_estimator(Logistic(), on_fail=None, on_skip=None)
    assert {each["check_name"]: each["exception"] for each in results if each["status"] == "failed"} == {}
