import pytest
from PIL import Image

TABLE = "Animal;Furry;Habitat;Size\nseal;yes;ocean;0,5\notter;yes;Ocean;0,7\nmouse;yes;field;0,1\nyeti;yes;;\n"
UNDERSTOOD = "class,Furry,Habitat: ocean,Habitat: field,Size\nseal,1,1,0,1\notter,1,1,0,1\nmouse,1,0,1,0\nyeti,1,,,\n"


@pytest.fixture
def table(tmp_path):
    (tmp_path / "table.csv").write_text(TABLE)
    return tmp_path / "table.csv"


def test_the_table_is_printed_as_understood_with_notes_apart(cli, table):
    run = cli("attributes", table)
    assert (run.status, run.out) == (0, UNDERSTOOD)
    assert "constant over all classes, so of no help: 'Furry'" in run.err
    assert "'seal', 'otter' have identical descriptions" in run.err
    assert "otter,1,1,0,0.7\n" in cli("attributes", table, "--strengths").out


def test_the_output_reads_back_as_itself(cli, table, tmp_path):
    cli("attributes", table, "-o", tmp_path / "out.csv")
    assert cli("attributes", tmp_path / "out.csv").out == UNDERSTOOD


def test_the_table_being_read_is_not_overwritten(cli, table):
    assert cli("attributes", table, "-o", table).status == 2
    assert table.read_text() == TABLE


def test_a_folder_of_photos_gets_a_starter_table_that_replaces_nothing(cli, table, tmp_path):
    photos = tmp_path / "photos"
    for name in ("seal", "otter"):
        (photos / name).mkdir(parents=True)
    Image.new("L", (4, 4)).save(photos / "seal" / "1.png")
    assert cli("attributes", photos).out.splitlines()[1:] == ["otter,,,", "seal,,,"]
    assert cli("attributes", photos, "-o", table).status == 2
    assert table.read_text() == TABLE
    table.rename(photos / "animals.csv")
    assert cli("attributes", photos).out == UNDERSTOOD


def test_a_missing_file_is_one_line_and_status_2(cli, tmp_path):
    run = cli("attributes", tmp_path / "none.csv")
    assert (run.status, run.err) == (2, f"error: {tmp_path / 'none.csv'}: no such file or folder\n")
