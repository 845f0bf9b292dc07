import csv

import pytest

from zsl import AttributeTable
from zsl.data import atomic_path, write_csv


def test_names_stay_text_in_a_spreadsheet_and_read_back_the_same(tmp_path):
    names = ("=1+1", "+ve", "-ve", "@home", "'=quoted", "'tis", 'a, "b"', "斑马")
    write_csv(tmp_path / "t.csv", ["class", "=cmd()"], [[name, -0.5 * at] for at, name in enumerate(names)])
    rows = list(csv.reader((tmp_path / "t.csv").read_text(encoding="utf-8").splitlines()))
    assert not any(text[0] in "=+-@" for text in [*rows[0], *(row[0] for row in rows)])
    assert rows[2][1] == "-0.5"
    table = AttributeTable.read(tmp_path / "t.csv")
    assert (table.classes, table.attributes) == (names, ("=cmd()",))


def test_an_interrupted_write_leaves_the_old_file_and_nothing_else(tmp_path):
    def rows():
        yield [1]
        raise KeyboardInterrupt

    (tmp_path / "out.csv").write_text("old")
    with pytest.raises(KeyboardInterrupt):
        write_csv(tmp_path / "out.csv", ["a"], rows())
    assert [path.read_text() for path in tmp_path.iterdir()] == ["old"]


def test_a_replaced_file_keeps_its_mode_and_its_links(tmp_path):
    target, link = tmp_path / "private", tmp_path / "link"
    target.touch(mode=0o600)
    link.symlink_to(target)
    with atomic_path(link) as draft:
        draft.write_text("new")
    assert (target.read_text(), target.stat().st_mode & 0o777, link.is_symlink()) == ("new", 0o600, True)


def test_a_missing_folder_is_reported_before_the_work(tmp_path):
    with pytest.raises(ValueError, match=r"cannot write .*out\.csv"), atomic_path(tmp_path / "no" / "out.csv"):
        pytest.fail("the work began")
