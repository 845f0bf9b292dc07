from dataclasses import replace

import numpy as np
import pytest
from sklearn.model_selection import GridSearchCV, KFold, cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

import zsl
from zsl.evaluation import make_splits

pytestmark = pytest.mark.filterwarnings("ignore::zsl.Note")


def test_folds_are_consecutive_blocks_of_the_table(dataset):
    splits = make_splits(dataset, folds=3)
    assert [split.unseen for split in splits] == [dataset.table.classes[at : at + 6] for at in (0, 6, 12)]
    for split in splits:
        assert set(dataset.y[split.test]) == set(split.unseen) == set(dataset.y) - set(dataset.y[split.train])


def test_folds_of_the_seen_classes_never_touch_the_unseen(dataset):
    used = [row for split in make_splits(dataset, folds=2, seen_only=True) for row in (*split.train, *split.test)]
    assert set(dataset.y[used]) == set(dataset.table.classes[:14])


def test_a_generalized_split_tests_a_seeded_fifth_of_each_seen_class(dataset):
    first, again, other = (make_splits(dataset, generalized=True, per_class=5, seed=seed)[0] for seed in (1, 1, 2))
    assert set(first.train).isdisjoint(first.test)
    assert list(first.test) == list(again.test) != list(other.test)
    for name in first.seen:
        assert (dataset.y[first.test] == name).sum() == round(0.2 * (dataset.y == name).sum())
        assert (dataset.y[first.train] == name).sum() == 5


def test_a_benchmarks_own_rows_are_used(dataset):
    seen, unseen = (np.flatnonzero(np.isin(dataset.y, dataset.unseen) == side) for side in (False, True))
    official = replace(dataset, train=seen[::2], test_seen=seen[1::4], test_unseen=unseen[::3])
    (plain,), (generalized,) = (make_splits(official, generalized=each) for each in (False, True))
    assert list(plain.train) == list(generalized.train) == list(seen[::2])
    assert list(plain.test) == list(unseen[::3])
    assert list(generalized.test) == [*seen[1::4], *unseen[::3]]


def test_splits_that_cannot_be_scored_are_refused(dataset):
    with pytest.raises(ValueError, match="no unseen class"):
        make_splits(replace(dataset, unseen=()))
    with pytest.raises(ValueError, match="no rows to test on"):
        make_splits(replace(dataset, X=dataset.X[:100], y=dataset.y[:100]))
    with pytest.raises(ValueError, match="give from 2 to 9"):
        make_splits(dataset, folds=10)


def test_cross_validation_lets_only_the_held_out_classes_compete(world):
    model = make_pipeline(StandardScaler(), zsl.DAP(world.table))
    found = cross_val_score(model, world.X, world.y, cv=zsl.ClassFolds(2), scoring=zsl.zero_shot_score)
    held = np.isin(world.y, np.unique(world.y)[:7])
    by_hand = make_pipeline(StandardScaler(), zsl.DAP(world.table, candidates=np.unique(world.y[held])))
    assert found[0] == pytest.approx(by_hand.fit(world.X[~held], world.y[~held]).score(world.X[held], world.y[held]))

    grid, folds = {"variant": ["tempered=0", None]}, zsl.ClassFolds(3, shuffle=True)
    search = GridSearchCV(zsl.DAP(world.table), grid, cv=folds, scoring=zsl.zero_shot_score).fit(world.X, world.y)
    assert search.best_params_ == {"variant": None}
    with pytest.raises(ValueError, match="whole classes held out"):
        rows = KFold(2, shuffle=True, random_state=0)
        cross_val_score(model, world.X, world.y, cv=rows, scoring=zsl.zero_shot_score, error_score="raise")
