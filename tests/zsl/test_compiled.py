import os
import subprocess
import sys

SOURCE = """
from zsl.compiled import compiled

@compiled()
def double(x):
    return 2 * x

print(double(21), sum(double.stats.cache_hits.values()))
"""


def run(folder, **variables):
    environment = {name: value for name, value in os.environ.items() if name != "NUMBA_CACHE_DIR"} | variables
    return subprocess.check_output([sys.executable, folder / "loop.py"], env=environment, text=True).split()


def test_a_second_process_loads_the_code_that_the_first_compiled_even_from_a_read_only_install(tmp_path):
    (tmp_path / "loop.py").write_text(SOURCE)
    (tmp_path / "__pycache__").touch()  # a file in the folder's place stops even root from writing there
    home = {"HOME": str(tmp_path / "home"), "XDG_CACHE_HOME": str(tmp_path / "home")}
    assert [run(tmp_path, **home) for _ in range(2)] == [["42", "0"], ["42", "1"]]


def test_code_runs_where_nothing_can_be_written(tmp_path):
    (tmp_path / "loop.py").write_text(SOURCE)
    blocked = tmp_path / "__pycache__"
    blocked.touch()
    assert run(tmp_path, HOME=str(blocked), XDG_CACHE_HOME=str(blocked)) == ["42", "0"]
