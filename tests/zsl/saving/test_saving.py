import pkgutil
import subprocess
import sys
import zipfile
from functools import partial
from pathlib import Path

import networkx as nx
import numpy as np
import pytest
from sklearn.base import BaseEstimator, ClassifierMixin, clone
from sklearn.calibration import CalibratedClassifierCV
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import LinearSVC

import graphs
import zsl
from zsl import variants
from zsl.classifiers import CLASSIFIERS
from zsl.data import Dataset
from zsl.fragments import FragmentBank, Grey, Recognizer
from zsl.fragments.borrowing import RECIPES
from zsl.fragments.samples import emblems
from zsl.methods import METHODS
from zsl.saving.catalogue import MODELS
from zsl.svm import CalibratedSVM

pytestmark = pytest.mark.filterwarnings("ignore::zsl.Note")

VALUES = {"floor": "0.02", "tempered": "0.5", "dag": "parent,child\na0,a1\n", "groups": "attribute,group\na0,g\na1,g\n"}


class Centroids(ClassifierMixin, BaseEstimator):
    def fit(self, X, y):
        self.classes_ = np.unique(y)
        self.means_ = np.array([X[y == label].mean(0) for label in self.classes_])
        return self

    def predict_proba(self, X):
        closeness = 1 / (1 + ((X[:, None] - self.means_) ** 2).sum(2))
        return closeness / closeness.sum(1, keepdims=True)


def doubtful(network):
    return network.temper(0.4).remove_edges(("a0", "z"))


@pytest.fixture
def again(file):
    return lambda value, **options: zsl.save(value, file) or zsl.load(file, **options)


@pytest.fixture
def file(tmp_path):
    return tmp_path / "model.zsl"


@pytest.fixture(scope="module")
def dataset(world):
    few = np.isin(world.y, np.unique(world.y)[:5])
    X, y = np.r_[world.X[few], world.X_new], np.r_[world.y[few], world.y_new]
    return Dataset(X - X.min(), y, world.table, {"features": 16}, unseen=tuple(np.unique(world.y_new).tolist()))


def assert_same_answers(loaded, model, X):
    assert loaded.classes_.tolist() == model.classes_.tolist()
    assert np.array_equal(loaded.predict_log_proba(X), model.predict_log_proba(X))


def test_every_name_in_the_catalogue_is_a_class_where_it_says():
    for name, entry in MODELS.entries.items():
        assert MODELS.name_of(pkgutil.resolve_name(entry.place)) == name


@pytest.mark.parametrize("method", [*METHODS, "dap+2-shot", "iap+transductive", "dap+exemplars+2-shot"])
def test_every_method_can_be_saved(dataset, again, method):
    options = {"classifier": "svm"} if method.startswith("auto") else {}
    (result,) = zsl.evaluate(dataset, [method], keep_models=True, **options)
    assert_same_answers(again(result.model), result.model, dataset.X)


@pytest.mark.parametrize("name", variants.VARIANTS)
def test_every_variant_can_be_saved_and_then_change_its_candidates(world, again, tmp_path, name):
    value, table = VALUES.get(name), tmp_path / "links.csv"
    if value and "\n" in value:
        value = table.write_text(value) and table
    layout = zsl.IAP if name == "coupled" else zsl.DAP
    model = layout(world.table, variant=f"{name}={value}" if value else name).fit(world.X, world.y)
    loaded, widened = again(model), model.with_candidates("all")
    table.unlink(missing_ok=True)
    assert_same_answers(loaded, model, world.X_new)
    assert_same_answers(loaded.with_candidates("all"), widened, world.X_new)


def test_stock_variants_given_as_functions_come_back(world, again):
    steps = [partial(variants.dependent, dag=nx.DiGraph([("a0", "a1")])), variants.hierarchy]
    model = zsl.DAP(world.table, variant=steps).fit(world.X, world.y)
    assert_same_answers(again(model).with_candidates("all"), model.with_candidates("all"), world.X_new)


def test_auto_keeps_its_choice_and_takes_new_classes(world, again):
    model, okapi = zsl.Auto(world.table, CalibratedSVM()).fit(world.X, world.y), {"okapi": {"a0": 1, "a1": 0}}
    loaded = again(model)
    assert loaded.trials().equals(model.trials())
    assert_same_answers(loaded.with_classes(okapi), model.with_classes(okapi), world.X_new)


@pytest.mark.parametrize(
    "classifier",
    [
        *(make() for make in CLASSIFIERS.values()),
        LinearSVC(),
        CalibratedClassifierCV(CalibratedSVM(), cv=2),
        CalibratedSVM("linear"),
        CalibratedSVM(loss="hinge", holdout=0.2),
        CalibratedSVM(rank=30, random_state=np.random.RandomState(0)),
    ],
)
def test_every_classifier_can_be_saved(world, again, classifier):
    if "n_estimators" in classifier.get_params():  # threads would add the trees up in any order
        classifier.set_params(n_estimators=5, n_jobs=1)
    model = zsl.DAP(world.table, classifier).fit(world.X, world.y)
    assert_same_answers(again(model), model, world.X_new)


def test_a_pipeline_with_a_frame_for_its_table_can_be_saved_and_fitted_again(world, again):
    model = make_pipeline(StandardScaler(), zsl.IAP(world.table.to_frame(), engine=graphs.Loopy()))
    loaded = again(model.fit(world.X, world.y))
    assert_same_answers(loaded, model, world.X_new)
    assert_same_answers(clone(loaded).fit(world.X, world.y), model, world.X_new)


def test_a_search_is_told_to_save_its_best_estimator(world, file):
    search = GridSearchCV(zsl.DAP(world.table), {"floor": [0.01]}, cv=zsl.ClassFolds(2), scoring=zsl.zero_shot_score)
    with pytest.raises(ValueError, match="best_estimator_"):
        zsl.save(search.fit(world.X, world.y), file)


def test_the_training_rows_are_written_once(world, again, file):
    X = np.tile(world.X, 40)
    loaded = again(zsl.DAP(world.table).fit(X, world.y))
    assert loaded.network_["a0"].model is loaded.network_["a1"].model is loaded.stock_["a2"].model
    assert file.stat().st_size < 1.2 * 4 * X.size


def test_a_users_classifier_loads_only_when_it_is_trusted(world, again):
    model = zsl.IAP(world.table, Centroids()).fit(world.X, world.y)
    with pytest.raises(ValueError, match=r"Centroids.*trusted="):
        again(model)
    assert_same_answers(again(model, trusted=[Centroids]), model, world.X_new)


@pytest.mark.parametrize("edit", [doubtful, lambda network: doubtful(network)])
def test_a_users_variant_is_needed_only_to_change_the_candidates(world, again, edit):
    model = zsl.DAP(world.table, variant=[edit, "hierarchy"]).fit(world.X, world.y)
    loaded = again(again(model))
    assert_same_answers(loaded, model, world.X_new)
    with pytest.raises(ValueError, match=rf"{edit.__name__}.*zsl\.load\(path, variant="):
        loaded.with_candidates("all")
    assert_same_answers(again(model, variant=edit).with_candidates("all"), model.with_candidates("all"), world.X_new)


def test_a_loaded_model_never_runs_the_file_that_its_variant_came_from(world, again, file, tmp_path):
    idea = tmp_path / "idea.py"
    idea.write_text("def edit(network):\n    return network.temper(0.5)\n")
    model = zsl.DAP(world.table, variant=f"{idea}:edit+floor=0.1").fit(world.X, world.y)
    idea.write_text("raise SystemExit")
    with pytest.raises(ValueError, match="your own variant 'edit'"):
        again(model).with_candidates("all")

    graphs.save(model, file, catalogue=MODELS.extended({"DAP": "zsl.estimators:DAP"}))  # with the name left in
    with pytest.raises(ValueError, match="names another file"):
        zsl.load(file)


def test_fragment_banks_and_what_is_learned_from_them_can_be_saved(again):
    classes, background = emblems(per_class=4, background=12)
    example, *tested = classes.pop("king")
    familiar = dict(list(classes.items())[:3])
    for bank in (FragmentBank(candidates=30), FragmentBank(Grey(), candidates=30, plain=True)):
        bank.fit(familiar, background)
        learned = [bank.learn(example, recipe, recipe) for recipe in RECIPES]
        others = [Recognizer([learned[0], bank["queen"]]), learned[0].edited(lambda network: network.temper(0.5))]
        loaded_bank, loaded = again((bank, learned + others))
        assert np.array_equal(loaded_bank.learn(example).score(tested), bank.learn(example).score(tested))
        for one, other in zip(loaded, learned + others, strict=True):
            assert np.array_equal(one.score(tested), other.score(tested))
            assert one.threshold(0.3) == other.threshold(0.3)


def test_a_new_process_predicts_identically_without_skops(world, file, tmp_path):
    model = zsl.DAP(world.table, CLASSIFIERS["naive-bayes"](), variant="noisy").fit(world.X, world.y)
    zsl.save((model, world.X_new), file)
    script = (
        "import sys, zsl; model, X = zsl.load(sys.argv[1]); assert 'skops' not in sys.modules;"
        "sys.stdout.buffer.write(model.predict_log_proba(X).tobytes())"
    )
    done = subprocess.run([sys.executable, "-c", script, file], capture_output=True, check=True)
    assert done.stdout == model.predict_log_proba(world.X_new).tobytes()
    assert zipfile.ZipFile(file).namelist() == ["model.json", "arrays.bin"]


def test_graphs_points_to_zsl_for_a_model_that_it_does_not_know(world, file):
    zsl.save(world.table, file)
    with pytest.raises(ValueError, match=r"zsl\.load"):
        graphs.load(file)


def test_a_file_of_format_version_1_still_gives_the_answers_that_it_gave():
    """The file is never written again. It holds models, their inputs, and their answers on the day it was made."""
    stored = zsl.load(Path(__file__).with_name("version-1.zsl"))
    X, photos, answers = stored["X"], stored["photos"], stored["answers"]
    found = {
        "network": stored["network"].bind({"x": X}).query("z").probs,
        "dap": stored["dap"].predict_proba(X),
        "iap": stored["iap"].with_candidates("all").predict_proba(X),
        "auto": stored["auto"].with_classes({"new": {"a0": 1, "a1": 0}}).predict_proba(X),
        "photo model": stored["photo model"].predict_proba(photos),
        "learned": stored["learned"].score(photos),
        "bank": stored["bank"]["king"].score(photos),
    }
    assert found.keys() == answers.keys()
    for name, answer in answers.items():
        np.testing.assert_allclose(found[name], answer, atol=2e-3, err_msg=name)
