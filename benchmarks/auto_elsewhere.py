"""auto against fixed choices on data unlike Animals with Attributes, as mean per-class accuracy over folds.

python benchmarks/auto_elsewhere.py            # a simulated sensor table, and handwritten digits
python benchmarks/auto_elsewhere.py BACKBONE   # also photos of animals as embeddings, such as facebook/dinov2-small
"""

import sys
import warnings

import numpy as np
import pandas as pd
from sklearn.datasets import load_digits
from timing import DATA, show

import zsl
from zsl.classifiers import naive_bayes
from zsl.evaluation import summary_table

SEGMENTS = ["abcdef", "bc", "abdeg", "abcdg", "bcfg", "acdfg", "acdefg", "abc", "abcdefg", "abcdfg"]


def sensors(seed=7):
    """15 faults and 52 sensors in any units. Each of 20 attributes shifts a few sensors and makes a few swing."""
    rng = np.random.default_rng(seed)
    values, y = (rng.random((15, 20)) < 0.3).astype(int), np.repeat(np.arange(15), 120)
    shifts, swings = 0.5 * rng.normal(size=(20, 52)) * (rng.random((20, 52)) < 0.05), rng.random((20, 52)) < 0.04
    X = (values[y] @ shifts + rng.normal(size=(len(y), 52)) * 4.0 ** (values[y] @ swings)) * 10 ** rng.uniform(
        -2, 3, 52
    )
    return zsl.load_dataset(X, label=y, attributes=pd.DataFrame(values).add_prefix("a"))


def digits():
    """scikit-learn's handwritten digits, described by the segments that a display lights for each."""
    X, y = load_digits(return_X_y=True)
    return zsl.load_dataset(X, label=y, attributes=pd.DataFrame({s: [s in lit for lit in SEGMENTS] for s in "abcdefg"}))


warnings.simplefilter("ignore", zsl.Note)
cases = {"sensors": (sensors(), 5), "digits": (digits(), 3)}
if sys.argv[1:]:
    cases["photos"] = zsl.load_dataset(DATA / "cifar-animals", attributes=DATA / "awa", backbone=sys.argv[1]), 4
rows = []
for name, (data, folds) in cases.items():
    methods = {each: each for each in ("chance", "dap", "iap", "eszsl", "auto", "auto-transductive")}
    if name != "photos":
        methods["dap, naive Bayes"] = zsl.DAP(data.table, naive_bayes())
    scores = summary_table(zsl.evaluate(data, methods, folds=folds))
    errors = {"auto's calibration error": scores["calibration_error"]["auto"]}
    rows.append({"data": name, **(100 * scores["accuracy"]).round(1), **errors})
show("Mean per-class accuracy, %", rows)
