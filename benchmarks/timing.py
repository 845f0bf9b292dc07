"""Timing and printing, shared by the benchmarks."""

import os
import time
from collections.abc import Callable
from pathlib import Path

import pandas as pd

DATA = Path(os.environ.get("ZSL_DATA", Path(__file__).parents[2] / "shared" / "data"))


def best_time(work: Callable[[], object], repeats: int = 5) -> float:
    """The shortest of several runs, in seconds: the one least disturbed by the rest of the machine."""
    times = []
    for _ in range(repeats):
        start = time.perf_counter()
        work()
        times.append(time.perf_counter() - start)
    return min(times)


def show(title: str, rows: list[dict[str, object]]) -> None:
    """Print one table of results."""
    print(f"\n{title}\n{pd.DataFrame(rows).to_string(index=False, float_format='{:.4g}'.format)}", flush=True)
