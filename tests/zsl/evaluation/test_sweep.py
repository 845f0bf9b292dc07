from dataclasses import replace
from functools import partial

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import stats
from sklearn.metrics import roc_auc_score
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer

import zsl
from zsl import methods
from zsl.evaluation import summarise
from zsl.svm import CalibratedSVM

pytestmark = pytest.mark.filterwarnings("ignore::zsl.Note")


def assert_same(first, second):
    assert [(run.method, run.split.name, run.split.seed, run.classes) for run in first] == [
        (run.method, run.split.name, run.split.seed, run.classes) for run in second
    ]
    for one, other in zip(first, second, strict=True):
        assert_array_equal(one.rows, other.rows)
        assert_allclose(one.log_probs, other.log_probs, atol=1e-6)


@pytest.fixture
def fits(monkeypatch):
    """The number of rows in each SVM fit."""
    counts, fit = [], CalibratedSVM.fit
    monkeypatch.setattr(CalibratedSVM, "fit", lambda self, X, y: counts.append(len(X)) or fit(self, X, y))
    return counts


def test_a_run_is_the_estimator_fitted_on_the_seen_classes(dataset):
    with pytest.warns(zsl.Note, match="the unseen classes are " + ", ".join(dataset.unseen)):
        (result,) = zsl.evaluate(dataset, "dap", attributes=True)
    new = np.isin(dataset.y, dataset.unseen)
    model = zsl.DAP(dataset.table).fit(dataset.X[~new], dataset.y[~new])
    assert_allclose(result.log_probs, model.predict_log_proba(dataset.X[new]))
    assert result.accuracy == pytest.approx(model.score(dataset.X[new], dataset.y[new]))
    assert list(result.predictions()["predicted"]) == list(model.predict(dataset.X[new]))
    name = result.attribute_auc().dropna().index[0]
    detected = model.predict_attributes(dataset.X[new])[:, dataset.table.attributes.index(name)]
    assert result.attribute_auc()[name] == pytest.approx(
        roc_auc_score(dataset.table.to_frame()[name][dataset.y[new]], detected)
    )


def test_no_zero_shot_method_learns_from_the_test_rows(dataset, monkeypatch):
    monkeypatch.setattr("zsl.rehearsal.ENOUGH_CLASSES", 1)
    names, options = ["dap+noisy", "auto"], {"generalized": True, "classifier": "svm"}
    first = zsl.evaluate(dataset, names, **options)
    X = dataset.X.copy()
    X[first[0].rows[1:]] *= 7
    for before, after in zip(first, zsl.evaluate(replace(dataset, X=X), names, **options), strict=True):
        assert_allclose(before.log_probs[0], after.log_probs[0], atol=1e-5)
        assert not before.transductive


def test_variants_of_one_run_share_their_classifiers(dataset, fits):
    shared = zsl.evaluate(dataset, ["dap", "dap+hierarchy", "iap", "iap+coupled", "dap+fused", "dap+exemplars"])
    assert len(fits) == 2
    assert_same(shared[-2:], [*zsl.evaluate(dataset, "dap+fused"), *zsl.evaluate(dataset, "dap+exemplars")])


def test_the_baselines_are_what_they_say(dataset):
    chance, nearest, supervised = zsl.evaluate(dataset, ["chance", "nearest+2-shot", "supervised"])
    assert chance.accuracy == 0.25
    shown, X = np.setdiff1d(chance.rows, nearest.rows), dataset.X / dataset.X[chance.split.train].std(0)
    assert sorted(dataset.y[shown]) == sorted(2 * dataset.unseen)
    peer = KNeighborsClassifier(1).fit(X[shown], dataset.y[shown])
    assert list(nearest.predictions()["predicted"]) == list(peer.predict(X[nearest.rows]))
    assert abs(len(supervised.rows) - len(chance.rows) / 2) <= 2
    assert supervised.accuracy > 0.9


def test_transduction_is_labelled_under_any_name(dataset):
    (result,) = zsl.evaluate(dataset, {"mine": "dap+transductive"})
    assert result.label == "mine (transductive)"
    assert summarise([result])[0]["transductive"]


def test_a_comparison_pairs_the_classes_and_counts_each_once(dataset):
    blind = partial(zsl.variants.tempered, weight=0)
    results = zsl.evaluate(
        dataset, {"dap": "dap", "blind": blind, "iap": zsl.IAP(dataset.table)}, folds=3, seeds=[0, 1]
    )
    dap, chance, _ = (np.array(list(each["per_class"].values())) for each in summarise(results))
    found = zsl.compare(results).loc["blind"]
    assert found["n"] == 18
    assert found["difference"] == pytest.approx((chance - dap).mean())
    assert (found["low"], found["high"]) == pytest.approx(stats.ttest_rel(chance, dap).confidence_interval())
    assert found["p"] == pytest.approx(2 * zsl.compare([r for r in results if r.method != "iap"])["p"].item())
    with pytest.raises(ValueError, match="different splits"):
        zsl.compare(results[:1] + results[4:5])


def test_a_new_method_is_one_function(dataset, monkeypatch):
    monkeypatch.setattr(methods, "METHODS", dict(methods.METHODS))
    methods.method("half")(lambda setup: zsl.DAP(setup.table, attribute_priors=0.5, **setup.options))
    (result,) = zsl.evaluate(dataset, "half+hierarchy", keep_models=True)
    assert result.model.attribute_priors == 0.5
    assert "family" in result.model.network_


def test_an_interrupted_sweep_resumes_without_redoing_finished_runs(dataset, tmp_path, fits, monkeypatch):
    counted = CalibratedSVM.fit

    def interrupted(self, X, y):
        if len(fits) == 4:
            raise KeyboardInterrupt
        return counted(self, X, y)

    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(CalibratedSVM, "fit", interrupted)
        zsl.evaluate(dataset, folds=3, resume=tmp_path)
    resumed = zsl.evaluate(dataset, folds=3, resume=tmp_path)
    assert len(fits) == 6
    assert_same(resumed, zsl.evaluate(dataset, folds=3))


def test_a_run_is_done_again_if_its_data_options_code_or_file_changed(dataset, tmp_path, fits):
    idea = tmp_path / "idea.py"
    idea.write_text("def edit(network):\n    return network.temper(0.5)\n")
    sweep = partial(zsl.evaluate, methods=f"{idea}:edit", resume=tmp_path / "runs")
    sweep(dataset)
    sweep(dataset)
    assert len(fits) == 1
    next((tmp_path / "runs").iterdir()).write_bytes(b"PK")
    sweep(dataset)
    sweep(replace(dataset, X=dataset.X + 1))
    sweep(dataset, per_class=9)
    idea.write_text("def edit(network):\n    return network.temper(0.6)\n")
    sweep(dataset)
    for edit in (lambda network: network.temper(0.1), lambda network: network.temper(0.2)):
        sweep(dataset, methods=[edit])
    assert len(fits) == 7


def test_a_dask_cluster_gives_the_results_of_a_serial_run(dataset, tmp_path):
    distributed = pytest.importorskip("distributed")
    idea = tmp_path / "idea.py"
    idea.write_text(
        "import os, pathlib\n\n"
        f"def edit(network):\n    pathlib.Path({str(tmp_path)!r}, f'{{os.getpid()}}.pid').touch()\n    return network\n"
    )
    sweep = partial(zsl.evaluate, dataset, ["iap", f"{idea}:edit"], folds=2, seeds=[0, 1], per_class=10)
    with distributed.LocalCluster(2, threads_per_worker=1, host="127.0.0.1", dashboard_address=None) as cluster:
        spread = sweep(scheduler=cluster.scheduler_address, resume=tmp_path / "runs")
        workers = {str(worker.pid) for worker in cluster.workers.values()}
    assert set() < {path.stem for path in tmp_path.glob("*.pid")} <= workers
    assert_same(spread, sweep())
    assert len(list((tmp_path / "runs").iterdir())) == 8


DROPPED = []


def drop_some(network):
    return network.remove(*(name for name in network["z"].links if is_dropped(name)))


def is_dropped(name):
    return name in DROPPED


def test_a_run_is_done_again_if_a_setting_of_its_script_changed(dataset, tmp_path, monkeypatch):
    zsl.evaluate(dataset, [drop_some], resume=tmp_path)
    monkeypatch.setitem(globals(), "DROPPED", list(dataset.table.attributes[:4]))
    assert_same(zsl.evaluate(dataset, [drop_some], resume=tmp_path), zsl.evaluate(dataset, [drop_some]))


def test_chance_scores_alike_on_every_class(dataset):
    (result,) = zsl.evaluate(dataset, "chance", generalized=True)
    assert_allclose(result.per_class()["accuracy"], 1 / len(result.classes))


def test_an_estimator_in_a_pipeline_gets_the_gate_too(dataset):
    models = {"bare": zsl.DAP(dataset.table), "piped": make_pipeline(FunctionTransformer(), zsl.DAP(dataset.table))}
    bare, piped = zsl.evaluate(dataset, models, generalized=True)
    assert_allclose(piped.log_probs, bare.log_probs, atol=1e-6)
