import pytest


@pytest.fixture
def folder(tmp_path):
    """A data folder with a table of three classes."""
    (tmp_path / "attributes.csv").write_text("class,stripes,swims\nzebra,1,0\nKiller Whale,0,1\ntiger,1,1\n")
    return tmp_path
