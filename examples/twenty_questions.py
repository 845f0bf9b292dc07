"""Twenty questions: the network asks about the attribute that would tell it most, and is sometimes misled.

python examples/twenty_questions.py [FOLDER]   # your data, or by default rendered letters that are hard to make out
"""

import sys

import numpy as np
import pandas as pd

import zsl
from zsl.demo import letters
from zsl.evaluation.metrics import accuracy
from zsl.variants import interview

ERROR = 0.1  # the chance of a wrong answer

data = zsl.load_dataset(sys.argv[1]) if sys.argv[1:] else letters(per_class=15, noise=0.8)
is_unseen = np.isin(data.y, data.unseen)
model = zsl.DAP(data.table, zsl.CalibratedSVM(blocks=data.blocks, balanced=True), variant="calibrated")
model.fit(data.X[~is_unseen], data.y[~is_unseen])
X, y = data.X[is_unseen], data.y[is_unseen]

# One game, on the image that the model is least sure of. An answer is a likelihood, so it rules nothing out.
row = model.predict_proba(X).max(1).argmin()
network, truth, heard = model.network_.bind({"x": X[[row]]}), data.table.to_frame().loc[y[row]], {}
left = list(network["z"].links)
print(f"The image shows {y[row]}.")
while left and len(heard) < 20 and (belief := network.query("z", likelihood=heard)).probs.max() < 0.9:
    left.remove(question := network.ask_next("z", left, likelihood=heard, error=ERROR).best[0])
    is_so = truth[question] == 1
    print(f"  Perhaps {belief.best[0]} ({belief.probs.max():.0%}). Has it {question}? {'Yes' if is_so else 'No'}.")
    heard[question] = [ERROR, 1 - ERROR] if is_so else [1 - ERROR, ERROR]
belief = network.query("z", likelihood=heard)
print(f"  Then it is {belief.best[0]} ({belief.probs.max():.0%}).\n")

# Every test image at once, against a person who errs.
columns, count = np.searchsorted(model.classes_, y), min(20, len(network["z"].links))
curves = {
    name: [accuracy(logs, columns) for logs in interview(model, X, y, count, error=ERROR, at_random=at_random)]
    for name, at_random in {"most informative": False, "at random": True}.items()
}
print(pd.DataFrame(curves).rename_axis("questions").iloc[::2].to_string(float_format="{:.0%}".format))
