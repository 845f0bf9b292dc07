import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import stats
from scipy.special import log_softmax
from sklearn import metrics as peer

from zsl.evaluation import metrics
from zsl.evaluation.comparison import holm, permutation_p


@pytest.fixture
def predicted():
    rng = np.random.default_rng(0)
    truth = rng.choice(6, 300, p=[0.4, 0.3, 0.1, 0.1, 0.05, 0.05])
    return log_softmax(rng.normal(size=(300, 6)) + 1.5 * np.eye(6)[truth], axis=1), truth


def test_the_scores_are_scikit_learns(predicted):
    logs, truth = predicted
    weights = 1 / np.bincount(truth)[truth]
    assert metrics.accuracy(logs, truth) == pytest.approx(peer.balanced_accuracy_score(truth, logs.argmax(1)))
    assert metrics.accuracy(logs, truth, 3) == pytest.approx(
        peer.top_k_accuracy_score(truth, logs, k=3, sample_weight=weights)
    )
    assert metrics.log_loss(logs, truth) == pytest.approx(peer.log_loss(truth, np.exp(logs)))
    assert_array_equal(metrics.confusion(logs, truth), peer.confusion_matrix(truth, logs.argmax(1)))
    areas = metrics.auc(logs.round(1), np.eye(6)[truth])
    assert_allclose(areas, peer.roc_auc_score(np.eye(6)[truth], logs.round(1), average=None))
    assert peer.auc(*metrics.roc(logs.round(1), truth, 2)) == pytest.approx(areas[2])


def test_auc_skips_unknown_labels_and_is_undefined_for_constant_ones():
    labels = np.array([[0, 1], [np.nan, 1], [1, 1], [0, 1]])
    assert_array_equal(metrics.auc(np.tile([[1.0], [0], [2], [3]], 2), labels), [0.5, np.nan])


def test_ties_earn_nothing_beyond_chance():
    assert metrics.accuracy(np.zeros((4, 4)), np.arange(4), k=3) == 0.75


def test_calibration_error_weighs_each_bins_gap_by_its_rows():
    logs = np.log([[0.9, 0.1], [0.92, 0.08], [0.45, 0.55], [1, 1e-99]])
    assert metrics.calibration_error(logs, np.array([0, 1, 1, 0])) == pytest.approx((2 * 0.41 + 0.45 + 0) / 4)


def test_the_seen_unseen_curve_is_what_each_bonus_would_give(predicted):
    logs, truth = predicted
    is_unseen = np.array([0, 1, 0, 0, 1, 0], bool)
    curve = metrics.seen_unseen_curve(logs, truth, is_unseen)
    each = np.array([metrics.per_class_accuracy(logs + (b + 1e-9) * is_unseen, truth) for b in curve.bonus.clip(-99)])
    seen, unseen = each[:, ~is_unseen].mean(1), each[:, is_unseen].mean(1)
    assert_allclose([curve.seen, curve.unseen], [seen, unseen], atol=1e-12)
    assert curve.area == pytest.approx(peer.auc(unseen, seen))


@pytest.mark.parametrize(("count", "within"), [(9, 1e-12), (30, 0.02)])
def test_the_permutation_p_is_scipys(count, within):
    gains = np.random.default_rng(1).normal(0.2, 1, count)
    theirs = stats.permutation_test([gains], np.mean, permutation_type="samples", random_state=0).pvalue
    assert permutation_p(gains) == pytest.approx(theirs, abs=within)


def test_holms_correction_steps_down():
    assert_allclose(holm(np.array([0.04, 0.01, 0.03, 0.9])), [0.09, 0.04, 0.09, 0.9])
