"""What variants learn from held-out classes, from examples, from unlabelled rows and from a person."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from sklearn.naive_bayes import GaussianNB

import zsl
from zsl.evaluation import metrics
from zsl.rehearsal import rehearsals
from zsl.variants import interview

pytestmark = pytest.mark.filterwarnings("ignore::zsl.Note")


@pytest.fixture(scope="module")
def hard():
    """Each attribute stands four times in the table, and each class has a look of its own that none describes."""
    rng = np.random.default_rng(1)
    values = (rng.random((36, 12)) < 0.5).astype(int)
    table = zsl.AttributeTable(pd.DataFrame(np.tile(values, 4)).add_prefix("a"))
    y = np.repeat(np.arange(36), [20] * 28 + [60] * 8)
    X = (values @ rng.normal(size=(12, 24)) + 1.6 * rng.normal(size=(36, 24)))[y] + 2 * rng.normal(size=(len(y), 24))
    return table, X[y < 28], y[y < 28], X[y >= 28], y[y >= 28]


def test_rehearsals_test_on_classes_and_rows_that_they_never_trained_on(world):
    found = []

    def spy(network, task):
        found.extend(rehearsals(task))
        return network

    zsl.DAP(world.table, variant=["tempered=0.5", spy]).fit(world.X, world.y)
    assert sorted(name for each in found for name in each.unseen) == sorted(set(world.y))
    for each in found:
        assert set(each.task.training.y).isdisjoint(each.unseen)
        assert set(map(bytes, each.task.training.X)).isdisjoint(map(bytes, each.network.value("x")))
        assert each.network["a0"].weight == 0.5


def test_calibration_undoes_the_counting_of_repeated_attributes(hard):
    table, X, y, X_new, y_new = hard
    plain, calibrated = (zsl.DAP(table, variant=v).fit(X, y).predict_log_proba(X_new) for v in (None, "calibrated"))
    assert (plain.argmax(1) == calibrated.argmax(1)).all()
    assert metrics.calibration_error(calibrated, y_new - 28) < 0.4 * metrics.calibration_error(plain, y_new - 28)


@pytest.mark.parametrize("rows", [6000, 300])
def test_the_gate_lifts_the_unseen_classes_and_reorders_neither_side(hard, rows, monkeypatch):
    monkeypatch.setattr("zsl.rehearsal.ROWS", rows)
    table, X, y, X_new, y_new = hard
    train, test, truth = (X[::2], y[::2]), np.r_[X[1::2], X_new], np.r_[y[1::2], y_new]
    train = np.tile(train[0], (2, 1)) + 0.5 * np.random.default_rng(0).normal(size=X.shape), np.tile(train[1], 2)
    plain, gated = (zsl.IAP(table, variant=v, candidates="all").fit(*train) for v in (None, "gate"))
    before, after = plain.predict_log_proba(test), gated.predict_log_proba(test)
    each = [metrics.per_class_accuracy(logs, truth) for logs in (before, after)]
    low, high = (metrics.harmonic_mean(found[:28].mean(), found[28:].mean()) for found in each)
    assert high > low + 0.05
    shift = after - before - (after - before)[:, :1]
    assert_allclose(shift, np.tile([0] * 28 + [gated.network_["gate"].bonus] * 8, (len(test), 1)), atol=1e-8)
    assert "gate" not in gated.with_candidates("unseen").network_


def test_with_three_seen_classes_nothing_is_held_out_and_the_user_is_told(world):
    rows = np.isin(world.y, np.unique(world.y)[:3])
    with pytest.warns(zsl.Note, match="none can be held out"):
        model = zsl.DAP(world.table, variant="noisy+calibrated+gate", candidates="all").fit(
            world.X[rows], world.y[rows]
        )
    plain = zsl.DAP(world.table, candidates="all").fit(world.X[rows], world.y[rows])
    assert_allclose(model.predict_proba(world.X_new), plain.predict_proba(world.X_new), atol=1e-9)


@pytest.mark.parametrize("variant", ["calibrated", "exemplars", "continuous"])
def test_examples_and_unlabelled_rows_both_help_and_leave_the_model_as_it_was(variant, hard):
    table, X, y, X_new, y_new = hard
    model = zsl.DAP(table, variant=variant).fit(X, y)
    shown = np.arange(len(y_new)) % 6 == 0
    start = model.score(X_new[~shown], y_new[~shown])
    taught, transduced = model.with_examples(X_new[shown], y_new[shown]), model.transduced(X_new)
    assert taught.score(X_new[~shown], y_new[~shown]) > start + 0.05
    assert transduced.score(X_new[~shown], y_new[~shown]) > start + 0.02
    assert model.score(X_new[~shown], y_new[~shown]) == start
    with pytest.raises(ValueError, match="Change the candidates first"):
        taught.with_candidates("all")


def test_examples_of_one_class_leave_the_other_descriptions_alone(world):
    model = zsl.DAP(world.table, GaussianNB()).fit(world.X, world.y)
    rows = world.y_new == model.classes_[0]
    before, after = (
        each.network_["z"].to_frame() for each in (model, model.with_examples(world.X_new[rows], world.y_new[rows]))
    )
    assert after.iloc[1:].equals(before.iloc[1:])
    assert not after.iloc[0].equals(before.iloc[0])
    with pytest.raises(ValueError, match="not candidates"):
        model.with_examples(world.X[:3], world.y[:3])


def test_chosen_questions_beat_random_ones_and_all_answers_give_bayes_rule(world):
    model = zsl.DAP(world.table, variant="tempered=0", candidates="all").fit(world.X, world.y)
    truth, asked = np.searchsorted(model.classes_, world.y), len(model.network_["z"].links)
    chosen, random = (list(interview(model, world.X, world.y, asked, at_random=each)) for each in (False, True))
    assert metrics.accuracy(chosen[4], truth) > metrics.accuracy(random[4], truth) + 0.05
    assert_allclose(chosen[-1], random[-1], atol=1e-9)
    wrong = (chosen[-1].max(1, keepdims=True) - chosen[-1]) / np.log(0.9 / 0.1)  # each contradiction costs 9 to 1
    assert_allclose(wrong, wrong.round(), atol=1e-9)
