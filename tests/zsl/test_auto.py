import pickle

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from sklearn.base import clone

import zsl
from zsl.classifiers import svm

pytestmark = pytest.mark.filterwarnings("ignore::zsl.Note")


@pytest.fixture(scope="module", autouse=True)
def _few_rehearsals():
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr("zsl.rehearsal.ENOUGH_CLASSES", 1)
        yield


@pytest.fixture(scope="module")
def model(world):
    return clone(zsl.Auto(world.table, svm(), candidates="all")).fit(world.X, world.y)


def test_it_picks_naive_bayes_where_attributes_change_a_sensors_spread():
    rng = np.random.default_rng(0)
    values = np.array([[k >> m & 1 for m in range(4)] for k in rng.permutation(16)])
    table, y = zsl.AttributeTable(pd.DataFrame(values).add_prefix("a")), np.repeat(np.arange(16), 20)
    X = rng.normal(size=(len(y), 40)) * np.c_[np.where(values[y], 12, 1), np.ones((len(y), 36))]
    auto, plain = (each(table).fit(X[y < 12], y[y < 12]) for each in (zsl.Auto, zsl.DAP))
    assert auto.choice_.classifier_name == "naive-bayes"
    assert auto.score(X[y >= 12], y[y >= 12]) > plain.score(X[y >= 12], y[y >= 12]) + 0.1


def test_its_choice_is_among_the_best_trials_and_rebuilds_its_network(model, world):
    assert model.choice_.log_loss <= 1.02 * model.trials()["log_loss"].min()
    by_hand = model.choice_.estimator(world.table).set_params(variant=model.choice_.edits()).fit(world.X, world.y)
    assert_allclose(
        model.with_candidates("unseen").predict_proba(world.X_new), by_hand.predict_proba(world.X_new), atol=0.05
    )
    assert "gate" in model.network_


def test_a_class_that_is_added_by_description_competes_as_if_it_had_been_there(model, world):
    name = model.with_candidates("unseen").classes_[0]
    twin = pickle.loads(pickle.dumps(model)).with_classes(world.table.to_frame().loc[[name]].set_axis(["twin"]))
    probs = pd.DataFrame(twin.predict_proba(world.X_new), columns=twin.classes_)
    assert_allclose(probs["twin"], probs[name], atol=1e-9)
    assert twin.predict_attributes(world.X_new).std(0).min() > 0.01


def test_it_works_with_two_seen_classes_and_with_one_row_a_class(world):
    two = np.isin(world.y, np.unique(world.y)[:2])
    with pytest.warns(zsl.Note, match="none can be held out"):
        small = zsl.Auto(world.table, candidates=np.unique(world.y[two])).fit(world.X[two], world.y[two])
    assert small.score(world.X[two], world.y[two]) > 0.9
    first = np.unique(world.y, return_index=True)[1]
    assert zsl.Auto(world.table).fit(world.X[first], world.y[first]).score(world.X_new, world.y_new) > 0.4


def test_too_few_seen_classes_are_not_chosen_by(world):
    rows = np.isin(world.y, np.unique(world.y)[:5])
    with pytest.warns(zsl.Note, match="too little to choose by"):
        model = zsl.Auto(world.table).fit(world.X[rows], world.y[rows])
    assert (model.choice_.weight, model.trials_) == (1, ())
