"""The manual's code, the docstrings' examples, the example scripts and the notebook all run."""

import doctest
import importlib
import json
import re
import runpy
import sys
from pathlib import Path
from unittest import mock

import matplotlib.pyplot as plt
import pytest

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]
SOURCES = sorted(path for package in ("graphs", "zsl") for path in (ROOT / package).rglob("*.py"))

pytestmark = pytest.mark.filterwarnings("ignore::zsl.Note", "ignore::graphs.NotConverged")


def each(name, paths):
    return pytest.mark.parametrize(name, paths, ids=lambda path: path.name)


def read(path):
    return path.read_text(encoding="utf-8")


@pytest.fixture(autouse=True)
def in_an_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    with mock.patch.dict("zsl.methods.METHODS"):  # a page may register a method
        yield
    plt.close("all")


@each("page", [page for page in PAGES if "```python" in read(page)])
def test_a_pages_code_runs_from_top_to_bottom(page):
    script = Path("page.py")
    script.write_text("\n".join(re.findall(r"^```python\n(.*?)^```", read(page), re.S | re.M)), encoding="utf-8")
    assert runpy.run_path(str(script), run_name="__main__").keys() > {"__name__"}


@each("page", PAGES)
def test_a_pages_links_lead_somewhere(page):
    prose = re.sub(r"^```.*?^```", "", read(page), flags=re.S | re.M)
    targets = [target for target in re.findall(r"\]\(([^)#]+)", prose) if "://" not in target]
    assert [target for target in targets if not (page.parent / target).exists()] == []


@each("source", [source for source in SOURCES if ">>> " in read(source)])
def test_a_modules_docstring_examples_hold(source):
    name = ".".join(source.relative_to(ROOT).with_suffix("").parts).removesuffix(".__init__")
    assert doctest.testmod(importlib.import_module(name)).failed == 0


@each("script", sorted(ROOT.glob("examples/*.py")))
def test_an_example_runs_and_prints_its_result(script, monkeypatch, capsys):
    monkeypatch.setattr(sys, "argv", [str(script)])
    runpy.run_path(str(script), run_name="__main__")
    assert re.search(r"\d", capsys.readouterr().out)


def test_the_notebook_runs_and_gives_the_numbers_that_it_quotes():
    cells, names = json.loads(read(ROOT / "examples" / "tutorial.ipynb"))["cells"], {}
    exec("\n".join("".join(cell["source"]) for cell in cells if cell["cell_type"] == "code"), names)
    rain = names["lawn"].query("rain", {"wet": [None, True, True], "sprinkler": [None, None, True]})
    assert rain.probs[:, 1].round(2).tolist() == [0.5, 0.71, 0.32]
