import re
from dataclasses import replace
from html.parser import HTMLParser

import numpy as np
import pandas as pd
import pytest
from matplotlib.figure import Figure
from sklearn.metrics import confusion_matrix, roc_auc_score

import zsl
from zsl import report
from zsl.data import Dataset

pytestmark = pytest.mark.filterwarnings("ignore::zsl.Note")

AWKWARD = ["<script>x</script>", "$a^{b$", "斑马", '_"q" & {{7}}']


class Reader(HTMLParser):
    def __init__(self, page):
        super().__init__()
        self.tags, self.links, self.texts = set(), set(), []
        self.feed(page)

    def handle_starttag(self, tag, attributes):
        self.tags.add(tag)
        self.links |= {value for name, value in attributes if name.endswith(("href", "src"))}

    def handle_data(self, data):
        self.texts.append(data.strip())


@pytest.fixture(scope="module")
def dataset(world):
    names = dict(zip(np.unique(world.y_new), AWKWARD, strict=True))
    frame = world.table.to_frame().rename(index=names, columns={"a0": "<b>$x$", "a1": "条纹"})
    y = pd.Series(np.r_[world.y, world.y_new]).replace(names).to_numpy(str)
    return Dataset(np.r_[world.X, world.X_new], y, zsl.AttributeTable(frame), {"all": 16}, unseen=tuple(AWKWARD))


@pytest.fixture(scope="module")
def result(dataset):
    return zsl.evaluate(dataset, ["dap"], attributes=True, keep_models=True)[0]


@pytest.fixture(scope="module")
def page(result, dataset):
    images = np.random.default_rng(0).random((len(dataset.y), 4, 4, 3))
    return report.evaluation_report([result], dataset, title="<i>Run</i>", images=images).html()


@pytest.fixture
def ax():
    return Figure().subplots()


def test_the_page_has_every_part_and_needs_no_other_file(page, result):
    read = Reader(page)
    parts = (
        "Comparison,Graphs,Descriptions,Confusion,ROC curves,Attributes,Top images,Calibration,Explanations,Settings"
    )
    assert re.findall("<h2>(.*)</h2>", page) == parts.split(",")
    assert {f"{result.accuracy:.1%}", "seed", np.__version__} <= set(read.texts)
    assert all(link.startswith(("#", "data:image/png")) for link in read.links)
    assert not re.search(r"https?://|@import|url\([^#]", page)


def test_names_stay_text_in_the_page_and_in_its_plots(page):
    read = Reader(page)
    assert read.tags.isdisjoint({"script", "b", "i"})
    assert all(read.texts.count(name) >= 3 for name in AWKWARD)
    assert {"<b>$x$", "条纹", "<i>Run</i>"} <= set(read.texts)


def test_the_confusion_matrix_is_scikit_learns(result, ax):
    expected = confusion_matrix(result.truth, result.log_probs.argmax(1), normalize="true")
    assert np.allclose(report.plot_confusion(result, ax).images[0].get_array(), expected)
    assert [label.get_text() for label in ax.get_yticklabels()] == list(result.classes)


def test_each_roc_curve_encloses_its_classs_auc(result, ax):
    lines = report.plot_roc(result, ax).lines[1:]
    for line, label in zip(lines, ax.get_legend().texts, strict=True):
        column = result.classes.index(label.get_text()[6:])
        expected = roc_auc_score(result.truth == column, result.log_probs[:, column])
        assert np.trapezoid(line.get_ydata(), line.get_xdata()) == pytest.approx(expected)


def test_each_attributes_bar_ends_at_its_auc(result, dataset, ax):
    has = dataset.table.select(result.classes).to_frame().iloc[result.truth]
    for bar, label in zip(report.plot_attribute_auc(result, ax).patches, ax.get_xticklabels(), strict=True):
        column = dataset.table.attributes.index(label.get_text())
        expected = roc_auc_score(has.iloc[:, column], result.attributes[:, column])
        assert bar.get_y() + bar.get_height() == pytest.approx(expected)


def test_the_top_ranked_images_are_those_of_the_surest_rows(result, dataset, ax):
    shades = np.array([[AWKWARD.index(name) * 60 if name in AWKWARD else 255] for name in dataset.y], np.uint8)
    report.plot_top_ranked(result, shades[:, None], ax, count=2)
    assert [image.get_array()[9, 9, 0] for image in ax.images] == [
        60 * AWKWARD.index(n) for n in result.classes for _ in "12"
    ]


def test_the_matrix_shows_unseen_classes_first_and_unknown_cells_apart(ax):
    table = zsl.AttributeTable({"a": {"p": 1, "q": 0, "r": 1}, "b": {"p": 1, "q": 0}})
    (yes, no, unknown), (seen_yes, seen_no, _) = (
        report.plot_class_attributes(table, ax, unseen=["b"]).images[0].get_array()
    )
    assert [label.get_text() for label in ax.get_yticklabels()] == ["b", "a"]
    assert np.allclose(no, seen_no)
    assert len({tuple(colour) for colour in (yes, no, unknown, seen_yes)}) == 4


def test_results_without_models_or_attributes_give_a_shorter_page(result, dataset):
    titles = [
        s.title
        for s in report.evaluation_report([replace(result, model=None, attributes=None)], dataset).sections
        if s.plots
    ]
    assert titles == ["Comparison", "Descriptions", "Confusion", "ROC curves", "Calibration"]


def test_evaluate_reports_generalized_folds_and_checks_the_name_first(cli, world, tmp_path):
    np.savez(tmp_path / "data.npz", features=world.X, labels=world.y)
    world.table.to_frame().to_csv(tmp_path / "attributes.csv")
    command = "evaluate", tmp_path, "--folds", 2, "--generalized", "-m", "chance", "-m", "iap", "--report"
    assert "ends in .html" in cli(*command, tmp_path / "attributes.csv").err
    assert cli(*command, tmp_path / "run.html").status == 0
    texts = Reader((tmp_path / "run.html").read_text(encoding="utf-8")).texts
    assert {"harmonic mean of iap", "against chance", "accuracy on seen classes", "unseen, fold 2"} <= set(texts)
