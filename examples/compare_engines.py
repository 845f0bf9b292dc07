"""Compare the inference engines on DAP, which is a tree, and on an edit of it that has loops."""

from itertools import pairwise

import numpy as np

import zsl
from zsl.demo import letters

data = letters(per_class=15, noise=0.25)
new = np.isin(data.y, data.unseen)


def chain_of_accents(network):
    accents = data.table.groups["accent"]
    return network.add_edges(*pairwise(accents)).soften(0.05)


for title, variant in [("DAP", None), ("DAP with soft links and a chain of accents", chain_of_accents)]:
    model = zsl.DAP(data.table, variant=variant).fit(data.X[~new], data.y[~new])
    table = model.network_.bind({"x": data.X[new]}).compare_engines("z", labels=data.y[new], seconds=0.3)
    print(f"\n{title}\n{table.drop(columns='note').to_string(float_format='{:.3g}'.format, na_rep='')}")
    for engine, note in table["note"][table["note"] != ""].items():
        print(f"  {engine}: {note}")
