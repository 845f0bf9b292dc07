"""fit, predict, explain and draw."""

import io
import re
from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest
from PIL import Image
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

import zsl
from graphs import Network, Table
from zsl.cli import main

pytestmark = pytest.mark.filterwarnings("ignore::zsl.Note")

COLUMNS = [f"sensor {at}" for at in range(16)]


def read(run):
    assert run.status == 0, run.err
    return pd.read_csv(io.StringIO(run.out))


def refused(run, message):
    return run.status == 2 and re.search(message, run.err) and "Traceback" not in run.err and not run.out


@pytest.fixture(scope="module")
def files(world, tmp_path_factory):
    folder = tmp_path_factory.mktemp("plant")
    found = SimpleNamespace(data=folder / "train.csv", new=folder / "new.csv", model=folder / "model.zsl")
    world.table.to_frame().to_csv(folder / "attributes.csv")
    pd.DataFrame(world.X, columns=COLUMNS).assign(label=world.y).to_csv(found.data, index=False)
    pd.DataFrame(world.X_new, columns=COLUMNS).to_csv(found.new, index=False)
    with pytest.raises(SystemExit, match="0"):
        main(["fit", str(found.data), "-o", str(found.model)])
    return found


@pytest.fixture
def photos(tmp_path):
    """Classes that differ in their colours. Yellow has an empty folder and cyan has none."""
    rng, folder = np.random.default_rng(0), tmp_path / "photos"
    colours = {
        "red": "100",
        "green": "010",
        "blue": "001",
        "magenta": "101",
        "white": "111",
        "yellow": "110",
        "cyan": "011",
    }
    for name, lit in list(colours.items())[:-1]:
        place = tmp_path / "new" if name == "yellow" else folder / name
        (folder / name).mkdir(parents=True)
        place.mkdir(exist_ok=True)
        for at in range(4):
            stripes = np.repeat(np.eye(3) * np.array(list(lit), int), 12, 0)[:, None] * 200
            Image.fromarray((stripes + rng.integers(40, size=(36, 36, 3))).astype(np.uint8)).save(place / f"{at}.png")
    pd.DataFrame([list(lit) for lit in colours.values()], list(colours), list("rgb")).to_csv(folder / "attributes.csv")
    return folder


def test_fit_lists_the_unseen_classes_and_estimates_their_accuracy(cli, world, files, tmp_path):
    run = cli("fit", files.data, "-o", tmp_path / "m.zsl", "--method", "dap")
    assert all(name in run.out.splitlines()[1] for name in set(world.y_new))
    estimate = zsl.load(tmp_path / "m.zsl").estimate
    assert f"{estimate.among_unseen:.1%}" in run.out
    assert estimate.among_unseen > 2 * estimate.chance


def test_the_estimate_is_near_chance_when_the_rows_say_nothing(world):
    noise = np.random.default_rng(0).normal(size=world.X.shape)
    estimate = zsl.fit(zsl.load_dataset(noise, attributes=world.table, label=world.y), "dap").estimate
    assert estimate.among_unseen == pytest.approx(estimate.chance, abs=0.08)
    assert max(estimate.seen, estimate.unseen) < 0.2


def test_fit_does_not_train_on_rows_that_are_called_unseen(cli, world, files, tmp_path):
    cli("fit", files.data, "-o", tmp_path / "m.zsl", "-m", "dap", "--unseen", world.y[0], "--no-estimate")
    assert set(zsl.load(tmp_path / "m.zsl").estimator.seen_) == set(world.y) - {world.y[0]}


def test_all_classes_compete_by_default_and_the_unseen_ones_win_their_share(cli, world, files):
    seen, unseen = (read(cli("predict", files.model, rows))["class"] for rows in (files.data, files.new))
    assert (seen == world.y).mean() > 0.6
    assert (unseen == world.y_new).mean() > 0.4


def test_predict_writes_the_networks_posteriors_in_order(cli, world, files):
    table = read(cli("predict", files.model, files.new, "--top", 99))
    network = zsl.load(files.model).network_
    posterior = network.bind({"x": world.X_new.astype(np.float32)}).query("z")
    assert table["row"].tolist() == list(range(1, len(world.y_new) + 1))
    assert table["class"].tolist() == posterior.best.tolist()
    assert np.allclose(table.filter(like="probability"), -np.sort(-posterior.probs), atol=1e-6)


def test_candidates_choose_who_competes(cli, world, files):
    unseen = read(cli("predict", files.model, files.new, "--candidates", "unseen"))
    assert set(unseen["class"]) == set(world.y_new)
    assert (unseen["class"] == world.y_new).mean() > 0.8
    pair = read(cli("predict", files.model, files.new, "--candidates", "Class_03, class 05"))
    assert list(pair) == ["row", "class", "probability", "class_2", "probability_2"]
    assert {*pair["class"], *pair["class_2"]} == {"class 03", "class 05"}


def test_a_new_table_adds_a_class_whose_name_stays_text(cli, world, files, tmp_path):
    twin = world.table.select([world.y_new[0]]).to_frame().set_axis(["=1+1"])
    twin.to_csv(tmp_path / "more.csv")
    options = "--attributes", tmp_path / "more.csv", "--candidates", f"=1+1,{world.y_new[0]}"
    table = read(cli("predict", files.model, files.new, *options))
    assert "'=1+1" in {*table["class"], *table["class_2"]}
    assert np.allclose(table["probability"], 0.5)


def test_columns_are_matched_by_name_and_ids_are_kept(cli, files, tmp_path):
    frame = pd.read_csv(files.new).iloc[:, ::-1]
    frame.assign(id=[f"pump {at}" for at in frame.index]).to_csv(tmp_path / "mixed.csv", index=False)
    mixed, plain = (read(cli("predict", files.model, rows)) for rows in (tmp_path / "mixed.csv", files.new))
    assert mixed["row"][1] == "pump 1"
    assert mixed.iloc[:, 1:].equals(plain.iloc[:, 1:])


def test_a_memory_mapped_file_is_predicted_in_batches(cli, world, files, tmp_path, monkeypatch):
    np.save(tmp_path / "new.npy", world.X_new)
    whole = read(cli("predict", files.model, files.new))
    monkeypatch.setattr("zsl.model.BATCH_ROWS", 16)
    assert max(map(len, zsl.load(files.model).batches(tmp_path / "new.npy"))) == 16
    pd.testing.assert_frame_equal(read(cli("predict", files.model, tmp_path / "new.npy")), whole, atol=1e-5)


def test_models_saved_from_python_serve_too(cli, world, files, tmp_path):
    frame, new = pd.DataFrame(world.X, columns=COLUMNS), pd.DataFrame(world.X_new, columns=COLUMNS)
    pipeline = make_pipeline(StandardScaler(), zsl.IAP(world.table)).fit(frame, world.y)
    bare = zsl.DAP(world.table).fit(world.X, world.y)
    answers = [(pipeline, pipeline.predict(new)), (bare, bare.predict(world.X_new))]
    for model, expected in [*answers, (bare.network_.temper(0.5), answers[1][1])]:
        zsl.save(model, tmp_path / "m.zsl")
        assert read(cli("predict", tmp_path / "m.zsl", files.new))["class"].tolist() == expected.tolist()
        assert cli("explain", tmp_path / "m.zsl", files.new, "--row", 1).out.startswith(f"row 1: {expected[0]}")


def test_a_users_variant_is_needed_for_new_classes_but_not_for_a_shortlist(cli, files, tmp_path):
    idea, model = tmp_path / "idea.py", tmp_path / "m.zsl"
    idea.write_text("def edit(network):\n    return network.temper(0.5)\n")
    (tmp_path / "more.csv").write_text("class,a0,a1\nokapi,yes,no\n")
    assert cli("fit", files.data, "-o", model, "-m", f"{idea}:edit", "--no-estimate").status == 0
    predict, again = ("predict", model, files.new), ("--variant", f"{idea}:edit")
    shortlists = [read(cli(*predict, "--candidates", "unseen", *options)) for options in ((), again)]
    pd.testing.assert_frame_equal(*shortlists, atol=1e-5)
    assert refused(cli(*predict, "--attributes", tmp_path / "more.csv"), "--variant FILE.py:FUNCTION")
    assert "okapi" in cli(*predict, "--attributes", tmp_path / "more.csv", "--top", 19, *again).out


def test_a_users_cpd_is_trusted_by_its_file(cli, files, tmp_path):
    idea, model = tmp_path / "idea.py", tmp_path / "m.zsl"
    idea.write_text(
        "import graphs\nclass Coin(graphs.Table): ...\ndef edit(network): return network.add(Coin('coin', [0.5, 0.5]))"
    )
    assert cli("fit", files.data, "-o", model, "-m", f"{idea}:edit", "--no-estimate").status == 0
    assert refused(cli("draw", model), "Coin.*--trust")
    assert '"coin"' in cli("draw", model, "--trust", idea).out


def test_photos_of_a_class_with_an_empty_folder_are_recognised(cli, photos, tmp_path):
    model = tmp_path / "m.zsl"
    run = cli("fit", photos, "-o", model, "--features", "colour", "-m", "dap")
    assert "Unseen classes (2): yellow, cyan" in run.out
    table = read(cli("predict", model, tmp_path / "new", photos / "red" / "0.png", "--candidates", "unseen"))
    assert table["photo"].tolist() == [
        *(str(tmp_path / "new" / f"{at}.png") for at in range(4)),
        str(photos / "red" / "0.png"),
    ]
    assert set(table["class"]) == {"yellow"}
    assert refused(cli("predict", model, photos / "attributes.csv"), "trained on photos")


def test_near_miss_names_are_pointed_out(cli, photos, tmp_path):
    with (photos / "attributes.csv").open("a") as table:
        table.write("magentas,1,0,1\n")
    (photos / "yellow").rename(photos / "yelow")
    run = cli("fit", photos, "-o", tmp_path / "m.zsl", "--features", "colour", "-m", "dap", "--no-estimate")
    assert re.search("'yelow'.*'yellow'", run.err)
    assert re.search("'magentas'.*'magenta'", run.err)


def test_explain_lists_parts_that_sum_to_the_log_odds(cli, world, files):
    first, second = np.unique(world.y_new)[:2]
    heading, _, *lines = cli(
        "explain", files.model, files.new, "--row", 3, "--class", first, "--against", second
    ).out.splitlines()
    model = zsl.load(files.model)
    probs = dict(zip(model.classes_, model.predict_proba(files.new)[2], strict=True))
    assert heading.startswith(f"row 3: {first}")
    assert float(heading.split()[-1]) == pytest.approx(np.log(probs[first] / probs[second]), abs=0.006)
    assert sum(float(line.split()[-1]) for line in lines) == pytest.approx(float(heading.split()[-1]), abs=0.06)


def test_draw_gives_pictures_and_dot(cli, files, tmp_path):
    assert cli("draw", files.model, files.new, "--row", 2, "-o", tmp_path / "graph.png").status == 0
    assert np.asarray(Image.open(tmp_path / "graph.png").convert("L")).std() > 10
    zsl.save(Network([Table("rain", [0.5, 0.5]), Table("wet", np.eye(2), "rain")]), tmp_path / "rain.zsl")
    assert '"rain" -> "wet"' in cli("draw", tmp_path / "rain.zsl").out


@pytest.mark.parametrize(
    ("command", "message"),
    [
        ("predict {data} {new}", "train.csv: this is not a zsl-graphs model"),
        ("predict {here}/absent.zsl {new}", "absent.zsl: no such model"),
        ("predict {model} {here}/narrow.npy -o {here}/old.csv", "narrow.npy: it has 3 columns"),
        ("predict {model} {here}/holed.npy -o {here}/old.csv", "holed.npy: row 2, column 1 is missing"),
        ("predict {model} {new} -o {new}", "would be overwritten"),
        ("predict {model} {new} -o {here}/out.xlsx", "ends in .csv"),
        ("predict {model} {new} --candidates clas_03", "did you mean 'class 03'"),
        ("predict {model} {new} --candidates ,", "no candidate is named"),
        ("explain {model} {new} --row 0", "no row 0"),
        ("explain {model} {new} --against okapi", "'okapi' is not a candidate"),
        ("draw {model} -o {here}/graph.docx", "ends in .png"),
        ("fit {data} -o {here}/old.csv", "old.csv holds other data"),
        ("fit {data} -o {here}/absent/m.zsl", "cannot write"),
        ("fit {data} -o {here}/old.zsl --method auto-transductive", "needs more than training rows"),
        ("fit {data} -o {here}/old.zsl --classifier svn", "Did you mean 'svm'"),
        ("bank detect {model} {new}", "holds no fragment classes"),
    ],
)
def test_a_mistake_gets_a_message_and_leaves_earlier_output_whole(cli, files, tmp_path, command, message):
    np.save(tmp_path / "narrow.npy", np.ones((2, 3)))
    np.save(tmp_path / "holed.npy", np.ones((2, 16)) * [[1], [np.nan]])
    for name in ("old.csv", "old.zsl"):
        (tmp_path / name).write_text("earlier")
    before = {path: path.read_bytes() for path in tmp_path.iterdir()}
    assert refused(cli(*(word.format(here=tmp_path, **vars(files)) for word in command.split())), message)
    assert {path: path.read_bytes() for path in tmp_path.iterdir()} == before


def test_an_interrupted_prediction_leaves_earlier_output_whole(cli, files, tmp_path, monkeypatch):
    def interrupt(X):
        raise KeyboardInterrupt

    monkeypatch.setattr("zsl.model.release", interrupt)
    (tmp_path / "out.csv").write_text("earlier")
    assert cli("predict", files.model, files.new, "-o", tmp_path / "out.csv").status != 0
    assert [path.read_text() for path in tmp_path.iterdir()] == ["earlier"]


@pytest.mark.parametrize("job", [zsl.fit, zsl.evaluate])
def test_a_job_that_cannot_be_held_in_memory_is_refused_before_it_starts(world, monkeypatch, job):
    dataset = zsl.load_dataset(world.X, attributes=world.table, label=world.y, unseen=world.y[[0, -1]])
    monkeypatch.setattr("psutil.virtual_memory", lambda: SimpleNamespace(total=10**9, available=10**5))
    monkeypatch.setattr("zsl.DAP.fit", None)
    with pytest.raises(ValueError, match=r"needs about .* GB of memory.*--per-class"):
        job(dataset, "dap")
