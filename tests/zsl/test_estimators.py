import pickle
from functools import partial

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.special import softmax
from sklearn.base import clone
from sklearn.ensemble import RandomForestClassifier
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import GridSearchCV, GroupKFold
from sklearn.multioutput import MultiOutputClassifier
from sklearn.naive_bayes import GaussianNB
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC, LinearSVC
from sklearn.utils import estimator_checks

import graphs
import zsl
from zsl.classifiers import CLASSIFIERS

both = pytest.mark.parametrize("Model", [zsl.DAP, zsl.IAP])


class Counted(LogisticRegression):
    fits = 0

    def fit(self, X, y):
        Counted.fits += 1
        return super().fit(X, y)


def couple(network):
    return network.add_edges(("a0", "a1"))


@both
@pytest.mark.parametrize(
    "classifier",
    [None, LogisticRegression(), GaussianNB(), LinearSVC(), RandomForestClassifier(30, random_state=0)],
    ids=lambda classifier: type(classifier).__name__,
)
def test_any_classifier_recognises_unseen_classes(world, Model, classifier):
    model = Model(world.table, classifier).fit(world.X, world.y)
    assert list(model.classes_) == sorted(set(world.y_new))
    assert model.score(world.X_new, world.y_new) > 0.45  # chance is 0.25
    assert_allclose(model.predict_proba(world.X_new), model.network_.bind({"x": world.X_new}).query("z").probs)


def test_dap_is_the_papers_recipe_with_one_classifier_an_attribute(world):
    model = zsl.DAP(world.table, LogisticRegression(), floor=1e-15).fit(world.X, world.y)
    A = world.table.values[world.table.index(world.y)]
    P = np.column_stack([LogisticRegression().fit(world.X, a).predict_proba(world.X_new)[:, 1] for a in A.T])
    p, S = world.table.select(model.seen_).values.mean(0), world.table.select(model.classes_).values
    assert_allclose(model.predict_attributes(world.X_new), P, atol=1e-12)
    expected = softmax(np.log(P / p) @ S.T + np.log((1 - P) / (1 - p)) @ (1 - S).T, axis=1)
    assert_allclose(model.predict_proba(world.X_new), expected, atol=1e-9)


@both
def test_a_fitted_classifier_is_used_as_it_is(world, Model):
    A = world.table.values[world.table.index(world.y)]
    learner = MultiOutputClassifier(LogisticRegression()) if Model is zsl.DAP else LogisticRegression()
    fitted = clone(learner).fit(world.X, A if Model is zsl.DAP else world.y)
    with pytest.warns(zsl.Note, match="fitted already"):
        model = Model(world.table, fitted).fit(0 * world.X, world.y)
    expected = Model(world.table, learner).fit(world.X, world.y).predict_proba(world.X_new)
    assert_allclose(model.predict_proba(world.X_new), expected, atol=1e-6)
    with pytest.raises(ValueError, match="clone"):
        Model(
            world.table, LogisticRegression().fit(world.X, np.where(world.y == world.y[0], *world.y_new[[0, -1]]))
        ).fit(world.X, world.y)


@both
def test_it_works_in_pipelines_searches_and_pickles(world, Model):
    pipeline = make_pipeline(StandardScaler(), Model(world.table, LogisticRegression()))
    grid = {f"{Model.__name__.lower()}__classifier__C": [1e-9, 1]}
    search = GridSearchCV(pipeline, grid, cv=GroupKFold(2), error_score="raise").fit(world.X, world.y, groups=world.y)
    assert (search.cv_results_["mean_test_score"] > 0).any()
    restored = pickle.loads(pickle.dumps(search))
    assert_array_equal(restored.predict_proba(world.X_new), search.predict_proba(world.X_new))


@both
def test_the_estimator_checks_that_apply_pass(Model):
    names = [-1, *range(12)]
    table = zsl.AttributeTable(pd.DataFrame(np.eye(13, dtype=int), names).add_prefix("a"))
    cannot_apply = {
        "check_classifiers_classes": "classes_ holds the candidates, not the labels of y",
        "check_classifiers_train": "likewise",
        "check_classifiers_regression_target": "a label must be in the table, and the error says so",
        "check_complex_data": "likewise",
        "check_classifiers_one_label": "one seen class teaches no attribute",
        "check_fit2d_1sample": "likewise",
    }
    model = Model(table, GaussianNB(), candidates="all")
    with pytest.warns(zsl.Note):
        results = estimator_checks.check_estimator(
            model, expected_failed_checks=cannot_apply, on_fail=None, on_skip=None
        )
    assert [(each["check_name"], each["exception"]) for each in results if each["status"] == "failed"] == []


@both
def test_a_new_class_needs_only_its_description(world, Model):
    last = world.y_new[-1]
    smaller = world.table.select([name for name in world.table.classes if name != last])
    model = Model(smaller, Counted()).fit(world.X, world.y)
    fits = Counted.fits
    larger = model.with_classes(world.table.select([last]))
    assert Counted.fits == fits
    assert last not in model.classes_
    expected = Model(world.table, Counted()).fit(world.X, world.y)
    assert_allclose(larger.predict_proba(world.X_new), expected.predict_proba(world.X_new))


def test_a_variant_is_applied_in_fit_and_learns_only_its_own_cpds(world):
    Counted.fits = 0
    model = clone(zsl.DAP(world.table, Counted(), variant=couple)).fit(world.X, world.y)
    assert Counted.fits == 10 + 2  # one more for each state of the new parent
    assert model.network_["a1"].parents == ("x", "a0")
    everyone = model.with_candidates("all")
    assert Counted.fits == 12
    assert everyone.network_["a1"] is model.network_["a1"]
    assert_allclose(
        everyone.network_.restrict("z", model.classes_).bind({"x": world.X_new}).query("z").probs,
        model.predict_proba(world.X_new),
    )


def test_variants_compose_and_may_read_the_task(world):
    def drop_last(network, task):
        return network.remove(task.table.attributes[-1])

    model = zsl.DAP(world.table, GaussianNB(), variant=[drop_last, partial(graphs.Network.temper, weight=0)])
    assert_allclose(model.fit(world.X, world.y).predict_proba(world.X_new), 0.25)
    assert np.isnan(model.predict_attributes(world.X_new)).all(0).tolist() == [False] * 9 + [True]
    with pytest.raises(ValueError, match="must return a network"):
        model.set_params(variant=lambda network: None).fit(world.X, world.y)


@both
def test_integer_labels_are_names(world, Model):
    numbers = {name: 100 - 3 * k for k, name in enumerate(world.table.classes)}
    y, frame = np.vectorize(numbers.get)(world.y), world.table.to_frame().rename(index=numbers)
    expected = np.vectorize(numbers.get)(Model(world.table, GaussianNB()).fit(world.X, world.y).predict(world.X_new))
    for table in (frame, frame.rename(index=str)):
        assert_array_equal(
            Model(zsl.AttributeTable(table), GaussianNB()).fit(world.X, y).predict(world.X_new), expected
        )


@both
@pytest.mark.parametrize("classifier", [None, LinearSVC()], ids=["svm", "scores only"])
def test_constant_rare_and_unknown_attributes_and_a_class_of_one_row_work(world, Model, classifier):
    frame = world.table.to_frame().assign(always=1, rare=0)
    frame.loc[world.y[0], "rare"] = 1
    frame.loc[world.y[-1], "a0"] = np.nan
    rows = np.r_[0, np.flatnonzero(world.y != world.y[0])]
    with pytest.warns(zsl.Note, match="'always'"):
        model = Model(zsl.AttributeTable(frame), classifier).fit(world.X[rows], world.y[rows])
    assert model.score(world.X_new, world.y_new) > 0.5
    assert (model.predict_attributes(world.X_new)[:, -2] > 0.99).all()


def test_a_precomputed_kernel_works_with_unknown_entries(world):
    frame = world.table.to_frame()
    frame.loc[world.y[-1], "a0"] = np.nan
    table = zsl.AttributeTable(frame)
    direct = zsl.DAP(table, SVC(kernel="linear")).fit(world.X, world.y).predict_proba(world.X_new)
    model = zsl.DAP(table, SVC(kernel="precomputed")).fit(world.X @ world.X.T, world.y)
    assert_allclose(model.predict_proba(world.X_new @ world.X.T), direct, atol=0.02)


def test_rows_are_predicted_in_batches(world, monkeypatch):
    model = zsl.DAP(world.table, GaussianNB()).fit(world.X, world.y)
    whole = model.predict_log_proba(world.X_new)
    monkeypatch.setattr("zsl.prediction.BATCH_ROWS", 7)
    assert_allclose(model.predict_log_proba(world.X_new), whole, atol=1e-9)


def test_scoring_seen_classes_lets_them_compete_and_says_so(world):
    model = zsl.DAP(world.table, LogisticRegression()).fit(world.X, world.y)
    with pytest.warns(zsl.Note, match="no zero-shot score"):
        assert model.score(world.X, world.y) > 0.8


@both
def test_bad_input_names_its_cause(world, Model):
    model = Model(world.table)
    with pytest.raises(ValueError, match=r"no class 'clas 03' .did you mean 'class 03'"):
        model.fit(world.X, np.where(world.y == world.y[0], "clas 03", world.y))
    with pytest.raises(ValueError, match=r"NaN"):
        model.fit(np.where(world.X > 5, np.nan, world.X), world.y)
    with pytest.raises(ValueError, match=r"15 features.*expecting 16"):
        model.fit(world.X, world.y).predict(world.X_new[:, 1:])


def test_a_variant_may_restrict_or_extend_the_candidates(world):
    plain = zsl.DAP(world.table, GaussianNB()).fit(world.X, world.y)
    names, looks = plain.classes_.tolist(), world.table.to_frame().loc[plain.classes_[0]].astype(bool).to_dict()
    fewer = clone(plain).set_params(variant=lambda network: network.restrict("z", names[:0:-1])).fit(world.X, world.y)
    assert fewer.classes_.tolist() == names[1:]
    hits = fewer.predict(world.X_new) == world.y_new
    assert fewer.score(world.X_new, world.y_new) == pytest.approx(
        np.mean([hits[world.y_new == n].mean() for n in names])
    )

    more = clone(plain).set_params(variant=lambda network: network.extend("z", {"a twin": looks})).fit(world.X, world.y)
    assert more.classes_.tolist() == ["a twin", *names]
    relabelled = np.where(world.y_new == names[0], "a twin", world.y_new)
    assert more.score(world.X_new, relabelled) == pytest.approx(plain.score(world.X_new, world.y_new))
    with pytest.raises(ValueError, match="inconsistent numbers"):
        plain.score(world.X_new, world.y_new[:5])


def test_a_fitted_classifier_of_classes_cannot_pass_for_attribute_detectors(world):
    rows = np.isin(world.y, np.unique(world.y)[:10])  # as many classes as there are attributes
    of_classes = GaussianNB().fit(world.X[rows], world.y[rows])
    with pytest.raises(ValueError, match="predicts classes"):
        zsl.DAP(world.table, of_classes).fit(world.X[rows], world.y[rows])
    detectors = zsl.CalibratedSVM().fit(world.X, world.table.values[world.table.index(world.y)])
    with pytest.warns(zsl.Note, match="fitted already"):
        assert zsl.DAP(world.table.to_frame(), detectors).fit(world.X, world.y).score(world.X_new, world.y_new) > 0.5


def test_the_default_priors_can_be_spelled_out(world):
    spelled = zsl.DAP(world.table, GaussianNB(), class_priors="uniform", attribute_priors=None).fit(world.X, world.y)
    plain = zsl.DAP(world.table, GaussianNB(), candidates="all").fit(world.X, world.y)
    assert np.allclose(spelled.with_candidates("all").predict_proba(world.X_new), plain.predict_proba(world.X_new))


@pytest.mark.parametrize("mistake", [{"engine": "lopy"}, {"variant": "nosy"}])
def test_a_misspelt_name_is_reported_before_any_training(world, mistake):
    with pytest.raises(ValueError, match="Did you mean"):
        zsl.DAP(world.table, **mistake).fit(np.full_like(world.X, np.nan), world.y)


@both
@pytest.mark.parametrize("name", CLASSIFIERS)
def test_neither_a_large_seen_class_nor_a_repeated_description_is_evidence(Model, name):
    frame = pd.DataFrame({"a": [1, 1, 1, 1, 0, 0, 1, 0], "b": [0, 0, 0, 0, 1, 0, 1, 0]}, list("pqrstuAB"))
    y, rng = np.repeat(list("pqrstu"), [40, 40, 40, 40, 400, 40]), np.random.default_rng(0)
    model = Model(zsl.AttributeTable(frame), CLASSIFIERS[name]()).fit(rng.normal(size=(len(y), 3)), y)
    assert_allclose(model.predict_attributes(rng.normal(size=(500, 3))).mean(0), [4 / 6, 1 / 6], atol=0.1)


def test_an_edit_that_cannot_reach_the_prediction_is_pointed_out(world):
    with pytest.warns(zsl.Note, match="floored edits the attribute layer"):
        zsl.IAP(world.table, variant="exemplars+floor=0.1").fit(world.X, world.y)
