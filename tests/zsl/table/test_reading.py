import numpy as np
import openpyxl
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from zsl import AttributeTable, Note
from zsl.table import sheets
from zsl.table.numbers import read_numbers

CLEAN = "animal,stripes,size,habitat\nzebra,yes,0.75,plains\némeu,no,0.25,plains\norca,no,,ocean\n"
SAVED = {
    "clean": CLEAN,
    "semicolons and decimal commas": CLEAN.replace(",", ";").replace(".", ","),
    "quoted decimal commas": CLEAN.replace("0.75", '"0,75"').replace("0.25", '"0,25"'),
    "percentages": CLEAN.replace("0.75", "75%").replace("0.25", "25 %"),
    "tabs": CLEAN.replace(",", "\t"),
    "spaces": CLEAN.replace(",,", ",?,").replace(",", "   "),
    "byte-order mark and CRLF": "\ufeff" + CLEAN.replace("\n", "\r\n"),
    "title": "Animals of the zoo,,,\n,,,\n" + CLEAN,
    "preamble": "Animals, by me\nSaved,2024\n" + CLEAN,
    "separator hint": "sep=;\n" + CLEAN.replace(",", ";"),
    "comments": "# a, b, c, d, e\n" + CLEAN + "# the end\n",
    "empty rows": CLEAN.replace("\n", "\n,,,\n\n"),
    "margins": "".join(f",{line},,\n" for line in CLEAN.splitlines()),
    "stray spaces": CLEAN.replace(",", " ,\u00a0"),
    "letter case": CLEAN.replace("yes", "YES").replace("0.25,plains", "0.25,Plains"),
    "no corner": CLEAN.removeprefix("animal"),
    "decomposed accents": CLEAN.replace("é", "e\u0301"),
    "row numbers": "".join(f"{at - 1 if at else ''},{line}\n" for at, line in enumerate(CLEAN.splitlines())),
}


@pytest.fixture
def read(tmp_path):
    def read(content, name="table.csv"):
        (tmp_path / name).write_bytes(content if isinstance(content, bytes) else content.encode())
        return AttributeTable.read(tmp_path / name)

    return read


def assert_is_the_clean_table(table):
    assert table.classes == ("zebra", "émeu", "orca")
    assert table.attributes == ("stripes", "size", "habitat: plains", "habitat: ocean")
    assert_array_equal(table.values, [[1, 1, 1, 0], [0, 0, 1, 0], [0, np.nan, 0, 1]])
    assert_array_equal(table.strengths[:, 1], [0.75, 0.25, np.nan])


@pytest.mark.parametrize("form", SAVED)
def test_a_table_as_people_save_it_reads_as_the_clean_one(read, form):
    assert_is_the_clean_table(read(SAVED[form]))


@pytest.mark.parametrize("footer", ["Total,1,1.0,\n", "\nMade from memory\n", "Source: a book\n"])
def test_a_footer_is_not_a_class_and_the_user_is_told(read, footer):
    with pytest.warns(Note, match="not read as a class"):
        assert_is_the_clean_table(read(CLEAN + footer))


def test_a_class_without_a_description_is_pointed_out(read):
    with pytest.warns(Note, match="nothing of 'okapi'"):
        assert read(CLEAN + "okapi,,,\n").classes[-1] == "okapi"


def test_a_workbook_reads_as_the_clean_table(tmp_path):
    book = openpyxl.Workbook()
    book.active.append(["The table is on the next sheet."])
    sheet = book.create_sheet()
    rows = [["zebra", True, 0.75, "plains"], ["émeu", False, 0.25, "plains"], ["orca", "no", None, "ocean"]]
    for row in [["Animals"], [], ["animal", "stripes", "size", "habitat"], *rows]:
        sheet.append([None, *row])
    book.save(tmp_path / "table.xlsx")
    assert_is_the_clean_table(AttributeTable.read(tmp_path / "table.xlsx"))


def test_whole_numbers_are_integer_names_but_leading_zeros_stay(read):
    assert read("digit,loop\n4.0,0\n8,1\n").classes == (4, 8)
    assert read("agent,loop\n007,0\n8,1\n").classes == ("007", "8")


def test_a_header_that_names_attributes_down_the_side_is_pointed_out(read):
    with pytest.warns(Note, match="transposed"):
        read("attribute,zebra,orca\nstripes,1,0\nswims,0,1\n")


@pytest.mark.parametrize(
    ("content", "name", "message"),
    [
        ("", "t.csv", "empty"),
        ("class,a\n", "t.csv", "0 classes"),
        ("class\nzebra\norca\n", "t.csv", "0 attributes"),
        ("class,a,b\nzebra,,\n", "t.csv", "no cell is filled"),
        ("zebra,1,0,1\norca,0,1,1\n", "t.csv", "add a header"),
        ("zebra,1,0\norca,0,1\n", "t.csv", "add a header"),
        ("class,a\nzebra,1\n,0\n", "t.csv", "line 3 has no class name"),
        ("class,a,b\nzebra,0,5,1\norca,1,0\n", "t.csv", "line 2 has a cell in column 4"),
        ("class,a,A b,a_B\nzebra,1,0,1\n", "t.csv", "duplicate attribute"),
        ("class;a\nzebra;1.234\norca;7\n", "t.csv", "thousands separator"),
        ('class,a\n"zebra,1\norca,0\nseal,1\n', "t.csv", "quote"),
        (CLEAN.encode("cp1252"), "t.csv", "not UTF-8"),
        (CLEAN.encode("utf-16"), "t.csv", "not UTF-8"),
        (CLEAN, "t.xlsx", "not a whole xlsx"),
        (CLEAN, "t.xls", "save it as xlsx"),
        (CLEAN, "t.mat", "not a whole MATLAB"),
    ],
)
def test_a_bad_file_is_refused_with_its_name_and_the_cause(read, content, name, message):
    with pytest.raises(ValueError, match=f"{name}: .*{message}"):
        read(content, name)


@pytest.mark.parametrize("limit", ["MAX_BYTES", "MAX_CELLS"])
def test_a_table_past_a_limit_is_refused(read, monkeypatch, limit):
    monkeypatch.setattr(sheets, limit, 10)
    with pytest.raises(ValueError, match="past the limit"):
        read(CLEAN)


@pytest.mark.parametrize(
    ("texts", "decimal", "numbers"),
    [
        (["1,234", "0.5"], None, [1234, 0.5]),
        (["1,234", "0,5"], None, [1.234, 0.5]),
        (["1.234", "0,5"], None, [1234, 0.5]),
        (["1.234"], None, [1.234]),
        (["1,234"], ",", [1.234]),
        (["1\u202f234,5", "−3", "1,5E-1", "１２", "3 4", "x"], None, [1234.5, -3, 0.15, 12, np.nan, np.nan]),
    ],
)
def test_the_other_numbers_decide_what_a_comma_means(texts, decimal, numbers):
    assert_allclose(read_numbers(texts, decimal), numbers)


def test_cubs_own_layout_is_read(tmp_path):
    root = tmp_path / "CUB_200_2011"
    (root / "attributes").mkdir(parents=True)
    (root / "classes.txt").write_text("1 001.Albatross\n2 002.Auklet\n")
    (tmp_path / "attributes.txt").write_text("1 has_bill::cone\n2 has_bill::dagger\n")
    (root / "attributes" / "class_attribute_labels_continuous.txt").write_text("80.0 5.0\n10.0 40.0\n")
    table = AttributeTable.read(root)
    assert table.to_frame().to_dict("index") == {
        "001.Albatross": {"has_bill::cone": 1, "has_bill::dagger": 0},
        "002.Auklet": {"has_bill::cone": 0, "has_bill::dagger": 1},
    }


@pytest.mark.parametrize("folder", ["awa", "formats/xlsa17/AWA1", "formats/xlsa17/AWA2"])
def test_awas_table_is_its_binary_matrix_in_every_release(public_data, folder):
    table, awa = AttributeTable.read(public_data / folder), AttributeTable.read(public_data / "awa")
    binary = np.loadtxt(public_data / "awa" / "predicate-matrix-binary.txt")
    assert_array_equal(table.select(awa.classes).values, binary)
    assert np.isnan(table.strengths).sum() == 4
    assert (np.nanmin(table.strengths), np.nanmax(table.strengths)) == (0, 1)


def test_cubs_text_files_and_xlsa17_agree(public_data):
    text, matlab = (AttributeTable.read(public_data / "formats" / name) for name in ("cub", "xlsa17/CUB"))
    assert text.values.shape == (200, 312)
    assert_array_equal(matlab.select(text.classes).values, text.values)


def test_a_table_of_ticks_and_blanks_is_pointed_out(read):
    with pytest.warns(Note, match="empty cell is unknown"):
        assert_array_equal(read("class,a,b\nzebra,x,\norca,,x\n").values, [[1, np.nan], [np.nan, 1]])
