import io

import numpy as np
import pandas as pd
import pytest

import zsl
from zsl.cli import main
from zsl.fragments.samples import emblems

pytestmark = pytest.mark.filterwarnings("ignore::zsl.Note")


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    """A bank of four classes, and the knight learned from one image."""
    root = tmp_path_factory.mktemp("emblems")
    classes, background = emblems(per_class=6, background=80)
    groups = {f"familiar/{name}": classes[name] for name in ("king", "rook", "heart", "pawn")}
    groups |= {"familiar/clutter": background[:66], "knights": classes["knight"], "others": background[66:]}
    for name, images in groups.items():
        (root / name).mkdir(parents=True)
        for at, image in enumerate(images):
            image.save(root / name / f"{at}.bmp")
    for command in (
        ["build", root / "familiar", "--background", "clutter", "-o", root / "bank.zsl"],
        ["learn", root / "bank.zsl", root / "knights" / "0.bmp", "--name", "knight", "-o", root / "knight.zsl"],
    ):
        with pytest.raises(SystemExit, match="0"):
            main(["bank", *map(str, command)])
    return root


def detected(cli, *arguments):
    return pd.read_csv(io.StringIO(cli("bank", "detect", *arguments).out))


def test_a_class_learned_from_one_image_is_detected_as_in_python(cli, folder):
    table = detected(cli, folder / "knight.zsl", folder / "knights", folder / "others")
    learned = zsl.load(folder / "bank.zsl").learn(folder / "knights" / "0.bmp")
    assert np.allclose(table["log_odds"], learned.score(table["photo"]), atol=1e-3)
    assert table["class"].notna().tolist() == learned.detect(table["photo"]).tolist()
    assert (table["class"][:6] == "knight").mean() > 0.8
    assert table["class"][6:].isna().mean() > 0.8


def test_the_banks_classes_can_compete_with_it(cli, folder):
    photos = folder / "knights" / "0.bmp", folder / "familiar" / "heart" / "0.bmp"
    table = detected(cli, folder / "knight.zsl", *photos, "--also", folder / "bank.zsl")
    assert table["class"].tolist() == ["knight", "heart"]
    assert set(detected(cli, folder / "bank.zsl", *photos, "--candidates", "King,rook")["best_match"]) <= {
        "king",
        "rook",
    }


def test_a_learned_class_is_explained_by_its_donors_and_drawn(cli, folder):
    photo = folder / "knights" / "1.bmp"
    heading, *lines = cli("explain", folder / "knight.zsl", photo).out.splitlines()
    assert float(heading.split()[-1]) == pytest.approx(zsl.load(folder / "knight.zsl").score(photo)[0], abs=0.006)
    assert any(", from " in line for line in lines)
    assert '"class" -> "f0"' in cli("draw", folder / "knight.zsl").out


def test_the_wrong_kind_of_file_is_pointed_out(cli, folder):
    photo = folder / "knights" / "1.bmp"
    assert "not a bank" in cli("bank", "learn", folder / "knight.zsl", photo, "-o", folder / "x.zsl").err
    assert "overwritten" in cli("bank", "learn", folder / "bank.zsl", photo, "-o", folder / "bank.zsl").err
    assert "zsl bank detect" in cli("predict", folder / "knight.zsl", photo).err


def test_the_one_shot_report_has_the_runs_margin_and_its_pictures(cli, folder):
    options = "--background", "clutter", "--trials", 1, "-m", "cross", "--json", "--report", folder / "report.html"
    (record,) = pd.read_json(io.StringIO(cli("oneshot", folder / "familiar", *options).out)).to_dict("records")
    page = (folder / "report.html").read_text(encoding="utf-8")
    assert f"<dd>{record['margin']:.3f}</dd>" in page
    assert all(f"<h2>{title}</h2>" in page for title in ("ROC curves", "Fragments", "Graph", "Explanations"))
    assert str(folder) not in page
