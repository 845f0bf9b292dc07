"""A saved model: saving and loading beside pickle, one row beside its kernel row, and a million rows streamed.

python benchmarks/saved_model.py [awa] [stream]
"""

import os
import pickle
import subprocess
import sys
import tempfile
import time
import warnings
from pathlib import Path

import numpy as np
import pandas as pd
from timing import DATA, best_time, show

import zsl
from zsl.svm import CalibratedSVM

PEAK = "import atexit; atexit.register(lambda: print(open('/proc/self/status').read().split('VmHWM:')[1].split()[0]));"


def awa(folder: Path) -> None:
    dataset, file, pickled = zsl.load_dataset(DATA / "awa"), folder / "awa.zsl", folder / "awa.pickle"
    model = zsl.fit(dataset, "dap", per_class=200, estimate=False)
    row = dataset.X[np.isin(dataset.y, dataset.unseen)][:1].copy()
    del dataset

    def dump() -> None:
        with pickled.open("wb") as stream:
            pickle.dump(model, stream, 5)

    def undump() -> None:
        with pickled.open("rb") as stream:
            pickle.load(stream)

    steps = {"save": (lambda: zsl.save(model, file), dump), "load": (lambda: zsl.load(file), undump)}
    rows = [
        {"step": step, "seconds": best_time(ours, 2), "pickle": best_time(peer, 2)}
        for step, (ours, peer) in steps.items()
    ]
    show(f"dap on 200 rows of each AwA class, {file.stat().st_size / 1e6:.0f} MB", rows)

    loaded = zsl.load(file)
    (svm,) = {cpd.model for cpd in loaded.network_.cpds if isinstance(getattr(cpd, "model", None), CalibratedSVM)}
    first = best_time(lambda: loaded.predict_proba(row), 1)
    kernel, whole = best_time(lambda: svm.basis_.against(row), 20), best_time(lambda: loaded.predict_proba(row), 20)
    figures = {"kernel row": kernel, "predict_proba": whole, "ratio": whole / kernel, "first call": first}
    show(
        "One row with the loaded model, in seconds",
        [figures | {"same": (loaded.predict_proba(row) == model.predict_proba(row)).all()}],
    )


def stream(folder: Path, columns: int = 256) -> None:
    """`zsl predict` in a process of its own. Its peak resident memory counts the mapped file's pages too."""
    rng = np.random.default_rng(0)
    values, mixing = rng.integers(2, size=(50, 85)), rng.normal(size=(85, columns))
    y = np.repeat(np.arange(40), 25)
    X = values[y] @ mixing + 4 * rng.normal(size=(len(y), columns))
    table = zsl.AttributeTable(pd.DataFrame(values, columns=[f"a{m}" for m in range(85)]))
    zsl.save(zsl.fit(zsl.load_dataset(X, attributes=table, label=y), "dap"), folder / "model.zsl")
    rows = []
    for count in (100_000, 1_000_000):
        new = np.lib.format.open_memmap(folder / "new.npy", "w+", np.float32, (count, columns))
        new.reshape(-1, *X.shape)[:] = X
        del new
        command = [sys.executable, "-c", f"{PEAK} from zsl.cli import main; main()", "predict", "model.zsl", "new.npy"]
        start = time.perf_counter()
        peak = subprocess.run([*command, "-o", "out.csv"], cwd=folder, check=True, capture_output=True).stdout
        sizes = {"file MB": count * columns * 4 / 1e6, "peak MB": int(peak) / 1e3}
        rows.append({"rows": count, **sizes, "seconds": time.perf_counter() - start})
    show(f"zsl predict on {columns} columns, with 1,000 training rows and 50 candidates, {os.cpu_count()} cores", rows)


if __name__ == "__main__":
    warnings.simplefilter("ignore", zsl.Note)
    with tempfile.TemporaryDirectory() as scratch:
        for part in sys.argv[1:] or ["awa", "stream"]:
            {"awa": awa, "stream": stream}[part](Path(scratch))
