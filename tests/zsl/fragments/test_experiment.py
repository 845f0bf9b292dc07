import json

import matplotlib.pyplot as plt
import numpy as np
import pytest
from sklearn.metrics import roc_auc_score, roc_curve

from zsl.fragments import METHODS, Method, one_shot_experiment, pictures, plots
from zsl.fragments.results import ROC_POINTS, margin, roc


@pytest.fixture(scope="module")
def data(scene):
    classes = {name: scene.classes[name][:8] for name in ("king", "rook", "pawn")}
    return classes | {"$x^$ 马": scene.knights[:8]}, scene.background[:40]


@pytest.fixture(scope="module")
def result(data):
    return one_shot_experiment(*data, METHODS, trials=1)


@pytest.fixture
def folder(data, tmp_path):
    for name, images in [*list(data[0].items())[:3], ("clutter", data[1][:16])]:
        (tmp_path / name).mkdir()
        (tmp_path / name / "Thumbs.db").write_bytes(b"\0")
        for at, image in enumerate(images):
            image.save(tmp_path / name / f"{at}.jpg")
    return tmp_path


def test_margins_and_curves_agree_with_scikit_learn_despite_ties():
    rng = np.random.default_rng(0)
    members, others = rng.integers(2, 9, 31), rng.integers(0, 7, 47)
    truth, scores = [1] * 31 + [0] * 47, np.r_[members, others]
    assert margin(members, others) == pytest.approx(2 * roc_auc_score(truth, scores) - 1)
    alarms, hits, _ = roc_curve(truth, scores)
    np.testing.assert_allclose(roc(members, others), np.interp(ROC_POINTS, alarms, hits), atol=1e-9)


def test_every_method_beats_chance_and_cross_is_nearly_perfect_on_emblems(result):
    margins = {each.method: each.margins.mean() for each in result.methods}
    assert margins.keys() == METHODS.keys()
    assert min(margins.values()) > 0.1
    assert margins["cross"] > 0.95


def test_gains_are_paired_by_class_with_standard_errors_over_classes(result):
    record = next(each for each in result.records() if each["method"] == "cross-2005")
    gains = result["cross-2005"].margins - result["stand-alone"].margins
    assert record["margin_gain"] == pytest.approx(gains.mean())
    assert record["margin_gain_se"] == pytest.approx(gains.std(ddof=1) / 2)
    own, other = (result[name].classes["rook"].roc[10] for name in ("cross-2005", "stand-alone"))
    assert record["per_class"]["rook"]["hit_rate_gain_at_0.1"] == pytest.approx(own - other)


def test_no_test_image_is_trained_on_and_the_novel_class_is_out_of_the_bank(data, monkeypatch):
    from zsl.fragments import FragmentBank

    trained, tested, banks, fit = set(), set(), [], FragmentBank.fit

    def rows(*groups):
        return {row.tobytes() for group in groups for row in group.values}

    def spying_fit(self, classes, background):
        trained.update(rows(*classes.values(), background))
        return fit(self, classes, background)

    class Spy:
        def __init__(self, episode):
            trained.update(rows(episode.examples, episode.non_class))
            banks.append((episode.name, list(episode.bank)))
            self.held = len(episode.bank.held_out_)

        def score(self, images):
            tested.update(rows(images[: -self.held]))  # the last few only set the threshold
            return np.zeros(len(images))

    monkeypatch.setattr(FragmentBank, "fit", spying_fit)
    result = one_shot_experiment(*data, {"spy": Method(Spy)}, reference="spy", familiar=2, trials=2)
    assert (len(trained), len(tested), len(trained & tested)) == (36, 36, 0)
    assert [len(bank) for name, bank in banks if name not in bank] == [2] * 8
    assert not result["spy"].margins.any()


def test_a_methods_figures_do_not_depend_on_which_others_run(data, result):
    alone = one_shot_experiment(*data, "stand-alone", trials=1)
    np.testing.assert_array_equal(alone["stand-alone"].margins, result["stand-alone"].margins)


def test_the_command_prints_a_table_or_json(cli, folder):
    table = cli("oneshot", folder, "--background", "clutter", "-m", "cross", "--trials", 1, "--by-class")
    assert table.status == 0
    assert "3 novel classes, 2 familiar" in table.out
    run = cli("oneshot", folder, "--background", folder / "clutter", "-m", "cross", "--trials", 1, "--json")
    (record,) = json.loads(run.out)
    assert record.keys() > {"method", "seconds", "accuracy", "margin"}
    assert record["per_class"].keys() == {"king", "rook", "pawn"}
    assert f"{record['margin']:.3f} ±" in table.out


@pytest.mark.parametrize(
    ("damage", "options", "message"),
    [
        (lambda folder: (folder / "empty").mkdir(), (), "empty holds no images"),
        (lambda folder: (folder / "king" / "0.jpg").write_bytes(b"\xff\xd8"), (), "0.jpg"),
        (None, ("--background", "cluter"), "did you mean 'clutter'"),
        (None, ("--method", "cros"), "did you mean 'cross'"),
        (None, ("--familiar", 3), "from 1 to 2"),
        (None, ("--maps", "gray"), "gradients or grey"),
    ],
)
def test_a_mistake_on_the_command_line_gets_one_message(cli, folder, damage, options, message):
    if damage:
        damage(folder)
    run = cli("oneshot", folder, "--background", "clutter", *options)
    assert run.status == 2
    assert message in run.err


def test_plots_show_the_measured_figures_and_keep_names_as_text(result):
    figure, axes = plt.subplots(1, 3)
    curves = plots.plot_roc(result, "$x^$ 马", axes[0]).lines
    np.testing.assert_array_equal(curves[1].get_ydata()[1:], result["cross"].classes["$x^$ 马"].roc)
    assert len(plots.plot_hit_rate_gains(result, axes[1]).lines) == len(METHODS)  # the zero line for the reference
    bars = plots.plot_margins(result, "cross-2005", axes[2]).patches
    assert [bar.get_height() for bar in bars] == sorted(result["cross-2005"].margins, reverse=True)
    assert not axes[0].title.get_parse_math()
    plt.close(figure)


def test_pictures_box_the_fragments_that_fired_and_show_their_donors(knight, scene):
    figure, (left, right) = plt.subplots(1, 2)
    titles = [cell.get_title() for cell in pictures.draw_donors(knight, left, most=2).child_axes]
    assert [title.split()[0] for title in titles] == [
        "knight",
        "f0",
        knight.donors[0].name,
        "f1",
        knight.donors[1].name,
    ]
    image = scene.knights[0]
    fired = knight.detector.search(image)[0].scores[0] > knight.detector.thresholds
    assert [int(text.get_text()) for text in pictures.draw_detection(knight, image, right).texts] == [
        *fired.nonzero()[0]
    ]
    figure.canvas.draw()
    plt.close(figure)


def test_cross_generalization_works_on_photographs(public_data):
    from zsl.images import class_folders

    classes = class_folders(public_data / "caltech101")
    background = classes.pop("BACKGROUND_Google")[:300]
    some = {name: classes[name][:30] for name in sorted(classes)[1::10]}
    assert one_shot_experiment(some, background, "cross", reference="cross", trials=2)["cross"].margins.mean() > 0.65
