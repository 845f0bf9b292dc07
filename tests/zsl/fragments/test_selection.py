import numpy as np
import pytest
from sklearn.metrics import mutual_info_score

from zsl.fragments.selection import best_thresholds, firing_rates, greedy_choice

IN_CLASS = np.arange(40) < 15


def test_no_threshold_in_favour_of_the_class_has_more_mutual_information():
    scores = (np.random.default_rng(0).random((40, 6)) + 0.3 * IN_CLASS[:, None]).round(1)  # with ties
    for column, threshold in zip(scores.T, best_thresholds(scores, IN_CLASS), strict=True):
        rivals = [column > cut for cut in np.unique(column)]
        best = max(mutual_info_score(IN_CLASS, f) for f in rivals if f[IN_CLASS].mean() > f[~IN_CLASS].mean())
        assert mutual_info_score(IN_CLASS, column > threshold) == pytest.approx(best)


def test_a_constant_or_contrary_fragment_never_fires():
    scores = np.column_stack([np.zeros(40), ~IN_CLASS])
    assert not (scores > best_thresholds(scores, IN_CLASS)).any()


def test_each_chosen_fragment_adds_the_most_information():
    fired = np.random.default_rng(1).random((40, 12)) < np.where(IN_CLASS, 0.65, 0.3)[:, None]
    chosen = greedy_choice(fired, IN_CLASS, 4).tolist()

    def added(f, earlier):
        given = [mutual_info_score(IN_CLASS, 2 * g + f) - mutual_info_score(IN_CLASS, g) for g in earlier.T]
        return min([mutual_info_score(IN_CLASS, f), *given])

    for step, j in enumerate(chosen):
        gains = [added(f, fired[:, chosen[:step]]) for f in fired.T]
        assert gains[j] == pytest.approx(max(gains))


def test_a_copy_is_passed_over_for_a_weaker_fragment_that_covers_other_images():
    strong, weak = np.arange(40) < 10, (np.arange(40) >= 10) & IN_CLASS
    assert greedy_choice(np.column_stack([strong, strong, weak]), IN_CLASS, 2).tolist() == [0, 2]


def test_rates_are_smoothed_and_leave_out_the_fragments_own_image():
    fired = np.array([[1, 1, 0, 0, 0, 0, 0]], bool).T
    np.testing.assert_allclose(firing_rates(fired, np.arange(7) < 3, np.array([0])), [[1 / 6, 2 / 4]])
