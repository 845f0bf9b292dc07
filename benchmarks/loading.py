"""Reading tables and features, against the plain library call for each format."""

import tempfile
from pathlib import Path

import numpy as np
import pandas as pd
from timing import DATA, best_time, show

import zsl
from zsl.data import read_unlabelled


def compare(what, ours, peer_name, peer, repeats=3):
    mine, theirs = best_time(ours, repeats), best_time(peer, repeats)
    return {"input": what, "zsl s": mine, "peer": peer_name, "peer s": theirs, "ratio": theirs / mine}


def awa():
    def stacked():
        with np.load(DATA / "awa" / "features.npz") as blocks:
            return np.hstack([blocks[name] for name in blocks if name != "labels"], dtype=np.float32)

    yield compare("AwA, 30,475 × 8,252 npz", lambda: zsl.load_dataset(DATA / "awa"), "np.load", stacked, 2)


def text(folder, random):
    table = zsl.AttributeTable(pd.DataFrame(random.random((50, 85)) < 0.4, [f"class {k}" for k in range(50)]))
    for rows, columns in [(2_000, 20), (400_000, 20), (5_000, 2_048)]:
        frame = pd.DataFrame(random.random((min(rows, 500), columns), np.float32)).add_prefix("f")
        header, body = frame.assign(label=random.choice(table.classes, len(frame))).to_csv(index=False).split("\n", 1)
        path = folder / "rows.csv"
        path.write_text(header + "\n" + body * (rows // len(frame)))
        yield compare(
            f"CSV, {rows:,} × {columns:,}",
            lambda path=path: zsl.load_dataset(path, attributes=table),
            "pd.read_csv",
            lambda path=path: pd.read_csv(path).drop(columns="label").to_numpy(np.float32),
        )
    path = folder / "rows.txt"
    np.savetxt(path, random.random((500, 2_048)), "%.8f")
    path.write_text(path.read_text() * 10)
    yield compare(
        "AwA2's text format, 5,000 × 2,048",
        lambda: read_unlabelled(path),
        "np.loadtxt",
        lambda: np.loadtxt(path, np.float32),
    )
    labels = pd.Series(random.choice(table.classes, 1_000_000)).to_numpy(object)
    yield compare(
        "joining a million labels",
        lambda: table.index(labels),
        "Index.get_indexer",
        lambda: pd.Index(table.classes).get_indexer(labels),
    )


def tables(folder, random):
    for classes, attributes in [(50, 85), (717, 102), (5_000, 400)]:
        path = folder / "table.csv"
        pd.DataFrame(random.uniform(0, 100, (classes, attributes)).round(2)).add_prefix("a").to_csv(path)
        yield compare(
            f"table, {classes:,} × {attributes}",
            lambda path=path: zsl.AttributeTable.read(path),
            "pd.read_csv",
            lambda path=path: pd.read_csv(path),
        )


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        arguments = Path(scratch), np.random.default_rng(0)
        show("Loading", [*text(*arguments), *tables(*arguments), *awa()])
