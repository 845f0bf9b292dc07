"""How long the command takes to start, against Python importing typer and nothing else."""

import subprocess
import sys
from functools import partial

from timing import best_time, show

COMMANDS = {
    'python -c "import typer"': ["-c", "import typer"],
    "zsl --help": ["-m", "zsl", "--help"],
    "zsl evaluate --help": ["-m", "zsl", "evaluate", "--help"],
    'python -c "import graphs"': ["-c", "import graphs"],
}

if __name__ == "__main__":
    run = partial(subprocess.run, capture_output=True, check=True)
    seconds = {name: best_time(partial(run, [sys.executable, *words]), 10) for name, words in COMMANDS.items()}
    bare = next(iter(seconds.values()))
    show("Start-up", [{"command": name, "ms": 1e3 * each, "ratio": each / bare} for name, each in seconds.items()])
