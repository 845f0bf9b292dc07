import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_array_equal

from zsl.data import delimited, load_dataset, scanner

CLEAN = "mass,speed,label\n1250.5,-0.25,zebra\n80,1.5e1,killer whale\n0.125,7,zebra\n"
SAVED = {
    "clean": CLEAN,
    "semicolons and decimal commas": CLEAN.replace(",", ";").replace(".", ","),
    "thousands": CLEAN.replace("1250.5", '"1,250.5"'),
    "continental thousands": CLEAN.replace(",", ";").replace(".", ",").replace("1250", "1.250"),
    "tabs": CLEAN.replace(",", "\t"),
    "spaces": CLEAN.replace("killer whale", '"killer whale"').replace(",", "  "),
    "byte-order mark and CRLF": "\ufeff" + CLEAN.replace("\n", "\r\n"),
    "carriage returns": CLEAN.replace("\n", "\r"),
    "title": "Readings\n\n" + CLEAN,
    "empty rows": CLEAN.replace("\n", "\n,,\n\n"),
    "trailing separators": CLEAN.replace("\n", ",\n"),
    "stray spaces": CLEAN.replace(",", " , "),
    "joined files": CLEAN.replace("0.125", "mass,speed,label\n0.125"),
    "no header": CLEAN.partition("\n")[2],
    "numbers as headers": CLEAN.replace("mass,speed", "400,410.5"),
    "no last newline": CLEAN.strip(),
}


@pytest.fixture(params=["pandas", "scanner"])
def load(request, folder, monkeypatch):
    if request.param == "scanner":
        monkeypatch.setattr(delimited, "_LARGE", 0)

    def load(text, **options):
        (folder / "rows.csv").write_bytes(text.encode())
        return load_dataset(folder / "rows.csv", **options)

    return load


@pytest.mark.parametrize("form", SAVED)
def test_rows_as_people_save_them_read_as_clean_ones(load, form):
    data = load(SAVED[form])
    assert data.X.tolist() == [[1250.5, -0.25], [80, 15], [0.125, 7]]
    assert data.y.tolist() == ["zebra", "Killer Whale", "zebra"]


def test_yes_and_no_are_features(load):
    assert load("wet,label\nyes,zebra\nno,tiger\n").X.tolist() == [[1], [0]]


def test_numeric_labels_are_read_as_written(load):
    table = {"1.1": {"a": 1}, "1.10": {"a": 0}}
    assert load("x,kind\n5,1.10\n6,1.1\n", attributes=table, label="kind").y.tolist() == ["1.10", "1.1"]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (CLEAN.replace("80", ""), "line 3, column 'mass' is empty"),
        ("Title\n\n" + CLEAN.replace("80", "8o"), "line 5, column 'mass' holds '8o'"),
        (CLEAN.replace("killer whale", ""), "line 3 has no label"),
        (CLEAN.replace("0.125", "0,125"), "line 4 has a cell in column 4"),
        (CLEAN + "1,2,zebra\n" * 40 + "1,2,3,zebra\n", "line 45"),
        (CLEAN.replace("speed", "mass"), "'mass' appears twice"),
        ("mass,label\n", "no rows"),
    ],
)
def test_a_bad_cell_is_named_by_line_and_column(load, text, message):
    with pytest.raises(ValueError, match=f"rows.csv: .*{message}"):
        load(text)


def test_a_misspelt_label_column_gets_a_suggestion(load):
    with pytest.raises(ValueError, match="did you mean 'label'"):
        load(CLEAN, label="lable")


@pytest.mark.parametrize("style", ["%.18e", "%r", "%.6f", "%g"])
def test_the_scanner_gives_pythons_own_floats_across_its_pieces(tmp_path, monkeypatch, style):
    monkeypatch.setattr(scanner, "_PIECE", 500)
    random = np.random.default_rng(0)
    cells = [[style % x for x in row] for row in (random.normal(size=(300, 4)) * [1, 1e-3, 1e9, 1e-20]).tolist()]
    names = [f"é {row}" for row in range(300)]
    pd.DataFrame(cells, names).to_csv(tmp_path / "rows.csv")
    frame = scanner.scan(tmp_path / "rows.csv", 1, ",", ".", np.arange(5) == 0)
    assert frame[0].tolist() == names
    assert_array_equal(frame.iloc[:, 1:], np.array([[float(x) for x in row] for row in cells], np.float32))


@pytest.mark.parametrize("line", ["1,", "1", "1,2,3", "1,2x", "1,-", "1,1e", "1,1e99", "1," + "9" * 400, ""])
def test_the_scanner_declines_an_irregular_line(tmp_path, line):
    (tmp_path / "rows.csv").write_text(f"1,2\n{line}\n3,4\n")
    assert scanner.scan(tmp_path / "rows.csv", 0, ",", ".", np.zeros(2, bool)) is None


def test_an_axis_named_y_is_not_taken_for_the_label(load):
    with pytest.raises(ValueError, match="--label"):
        load("x,y,z,act\n1,2,3,1\n4,1,6,2\n", attributes={1: {"a": 1}, 2: {"a": 0}})


def test_a_first_row_that_counts_up_is_a_header_only_above_fractions(load):
    assert load("0,1,zebra\n5,6,tiger\n").X.tolist() == [[0, 1], [5, 6]]
    assert load("0,1,kind\n5.5,6,tiger\n").X.tolist() == [[5.5, 6]]
