import re
from functools import partial
from pathlib import Path

import pytest

from zsl import demo
from zsl.report import Page


@pytest.fixture(autouse=True)
def _small_and_elsewhere(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(demo, "letters", partial(demo.letters, per_class=8))


@pytest.fixture
def _plain_page(monkeypatch):
    monkeypatch.setattr("zsl.report.zero_shot.evaluation_report", lambda *_, **__: Page("Letters", "", {}, []))


def test_the_demo_reads_unseen_letters_and_writes_its_report(cli):
    run = cli("demo")
    assert (run.status, run.err) == (0, "")
    assert "rendered" in run.out
    accuracy = re.search(r"^dap +([\d.]+)%", run.out, re.MULTILINE)[1]
    assert float(accuracy) > 60
    assert len(re.findall(r"read as .*(base|accent): ", run.out)) == 4
    page = Path("zsl-demo.html").read_text(encoding="utf-8")
    assert f"{accuracy}%" in page
    assert page.count("data:image/png") > 50


@pytest.mark.usefixtures("_plain_page")
def test_the_demo_replaces_its_own_report_and_no_other_file(cli, tmp_path):
    Path("zsl-demo.html").write_text("my notes")
    for _ in range(2):
        assert "zsl-demo-2.html" in cli("demo").out
    assert Path("zsl-demo.html").read_text() == "my notes"
    assert len(list(tmp_path.iterdir())) == 2


@pytest.mark.usefixtures("_plain_page")
def test_the_demo_succeeds_in_a_folder_that_it_cannot_write_to(cli, monkeypatch):
    def refuse(*_, **__):
        raise PermissionError(13, "Permission denied")

    monkeypatch.setattr(Path, "touch", refuse)  # permission bits would not stop a superuser
    run = cli("demo")
    assert run.status == 0
    assert "the report was not written" in run.err
