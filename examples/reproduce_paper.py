"""The experiments of Lampert, Nickisch and Harmeling (2009), beside their published figures.

python examples/reproduce_paper.py FOLDER   # Animals with Attributes; a few minutes
python examples/reproduce_paper.py          # the same experiments on rendered letters, with no download
"""

import sys

import pandas as pd

import zsl
from zsl.demo import letters
from zsl.evaluation import summary_table

PUBLISHED = {
    "dap-2009": 40.5,
    "iap-2009": 27.8,
    "chance": 10.0,
    "nearest": 14.3,
    "nearest+10-shot": 18.9,
    "supervised": 65.9,
}

data = zsl.load_dataset(sys.argv[1]) if sys.argv[1:] else letters(per_class=20, noise=0.3)
with zsl.show_progress():
    results = zsl.evaluate(data, list(PUBLISHED), attributes=True)

accuracy = {"measured": 100 * summary_table(results)["accuracy"], "the paper, on animals": PUBLISHED}
print("Mean per-class accuracy, %", pd.DataFrame(accuracy).round(1), sep="\n", end="\n\n")

dap = results[0]
print("DAP's confusion matrix", dap.confusion().to_string(), sep="\n", end="\n\n")
print("The area under each class's ROC curve", dap.per_class()["auc"].round(2).to_string(), sep="\n", end="\n\n")
areas = dap.attribute_auc().dropna().sort_values()
print(f"Attribute detectors: mean AUC {areas.mean():.2f}, from {areas.index[0]!r} to {areas.index[-1]!r}")
