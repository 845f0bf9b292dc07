import json

import numpy as np
import pandas as pd
import pytest


@pytest.fixture
def folder(world, tmp_path):
    np.savez(tmp_path / "features.npz", all=np.r_[world.X, world.X_new], labels=np.r_[world.y, world.y_new])
    world.table.to_frame().to_csv(tmp_path / "attributes.csv")
    (tmp_path / "testclasses.txt").write_text("\n".join(np.unique(world.y_new)))
    return tmp_path


def test_it_prints_dap_and_iap_with_their_test_and_names_the_unseen_classes(cli, folder, world):
    run = cli("evaluate", folder)
    assert run.status == 0
    assert [line.split()[0] for line in run.out.splitlines()[:3]] == ["method", "dap", "iap"]
    assert "95% interval" in run.out
    assert all(name in run.err for name in world.y_new)


def test_the_json_and_the_exports_agree(cli, folder, tmp_path_factory):
    out = tmp_path_factory.mktemp("out")
    files = "--scores", out / "scores.csv", "--predictions", out / "rows.csv"
    run = cli("evaluate", folder, "--method", "dap", "--method", "chance", "--folds", 3, "--json", *files)
    dap, chance = json.loads(run.out)
    rows = pd.read_csv(out / "rows.csv").query("method == 'dap'")
    by_class = (rows["class"] == rows["predicted"]).groupby(rows["class"]).mean()
    assert dap["per_class"] == pytest.approx(by_class.to_dict())
    assert dap["accuracy"] == pytest.approx(by_class.mean())
    assert pd.read_csv(out / "scores.csv").groupby("method")["accuracy"].mean()["chance"] == pytest.approx(1 / 6)
    assert chance["comparison"]["n"] == 18


def test_a_generalized_run_is_gated_unless_told_otherwise(cli, folder):
    run = cli("evaluate", folder, "-m", "iap", "-m", "iap+no-gate", "--generalized", "--json")
    gated, plain = json.loads(run.out)
    assert gated["harmonic"] == pytest.approx(2 / (1 / gated["seen"] + 1 / gated["unseen"]))
    assert gated["unseen"] > plain["unseen"]
    assert gated["seen_unseen_area"] == pytest.approx(plain["seen_unseen_area"])


def test_a_users_edit_and_another_engine_are_used(cli, folder, tmp_path_factory):
    idea = tmp_path_factory.mktemp("code") / "idea.py"
    idea.write_text("def blind(network):\n    return network.temper(0)\n")
    exact, blind = json.loads(cli("evaluate", folder, "-m", "dap", "-m", f"{idea}:blind", "--json").out)
    (loopy,) = json.loads(cli("evaluate", folder, "-m", "dap", "--engine", "loopy", "--json").out)
    assert blind["log_loss"] == pytest.approx(np.log(4))
    assert loopy["log_loss"] == pytest.approx(exact["log_loss"], abs=1e-5)
    assert "soften" in cli("evaluate", folder, "-m", "dap", "--engine", "mean-field").err


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["-m", "dapp"], "Did you mean 'dap'"),
        (["-m", "dap+3-shots"], "Did you mean '5-shot'"),
        (["-m", "chance+noisy"], "no attribute network"),
        (["-m", "dap+99-shot"], "use fewer examples"),
        (["--classifier", "forrest"], "Did you mean 'forest'"),
        (["--engine", "exakt"], "Did you mean 'exact'"),
        (["--unseen", "class 99"], "no class 'class 99'"),
        (["--unseen", "class 01,class 02", "--folds", "2"], "give one"),
        (["--folds", "1"], "give from 2 to 9"),
        (["--per-class", "0"], "at least 1"),
    ],
)
def test_a_mistake_ends_in_one_message(cli, folder, arguments, message):
    run = cli("evaluate", folder, *arguments)
    assert (run.status, run.out) == (2, "")
    assert message in run.err


def test_no_output_replaces_a_file_that_the_command_finds_by_itself(cli, folder):
    before = {path: path.read_bytes() for path in folder.iterdir()}
    for data, output in [(folder / "features.npz", "attributes.csv"), (folder, "testclasses.txt")]:
        run = cli("evaluate", data, "-m", "chance", "--scores", folder / output)
        assert (run.status, "would be overwritten" in run.err) == (2, True)
    assert {path: path.read_bytes() for path in folder.iterdir()} == before


def test_exported_rows_count_from_one(cli, folder, world, tmp_path_factory):
    output = tmp_path_factory.mktemp("out") / "rows.csv"
    cli("evaluate", folder, "-m", "chance", "--predictions", output)
    assert pd.read_csv(output)["row"].tolist() == [len(world.y) + 1 + i for i in range(len(world.y_new))]
