"""Every engine against exact inference: on DAP, on two edits of it that have loops, and on the bnlearn networks.

The classifiers' outputs are simulated, at the size of Animals with Attributes.
"""

import warnings

import numpy as np
from bnlearn import NETWORKS, load
from timing import show

import graphs
from graphs import Classifier, Table

ROWS, SEEN, UNSEEN, ATTRIBUTES = 6180, 40, 10, 85


def networks(rng):
    values = (rng.random((SEEN + UNSEEN, ATTRIBUTES)) < 0.4).astype(float)
    names, rates = [f"a{m}" for m in range(ATTRIBUTES)], values[:SEEN].mean(0)
    z = graphs.Signature(Table("z", np.full(UNSEEN, 1 / UNSEEN)), dict(zip(names, values[SEEN:].T, strict=True)))
    truth = np.tile(values[rng.integers(SEEN, SEEN + UNSEEN, ROWS)], 2)
    logits = np.tile(np.log(rates / (1 - rates)), 2) + 0.2 * (truth - 0.5) + rng.normal(0, 0.45, truth.shape)
    P, model = 1 / (1 + np.exp(-logits)), graphs.Precomputed(tuple(range(2 * ATTRIBUTES)))
    detectors = [Classifier(name, model, columns=m, base_rate=rates[m]) for m, name in enumerate(names)]
    dap = graphs.Network([graphs.Input("x"), *detectors, z]).bind({"x": P})
    yield "DAP", dap

    branches = [
        Classifier(name, model, ["x", names[rng.integers(m)]], columns=[m, m + ATTRIBUTES], base_rate=rates[[m, m]])
        for m, name in enumerate(names)
        if m
    ]
    yield "Attribute tree with soft links", dap.replace(*branches).soften(0.1)

    seen = tuple(range(SEEN))
    y = Classifier("y", graphs.Precomputed(seen), states=seen, columns=seen, base_rate=np.full(SEEN, 1 / SEEN))
    links = [Table(name, np.column_stack([1 - a, a]), "y") for name, a in zip(names, values[:SEEN].T, strict=True)]
    coupled = graphs.Network([graphs.Input("x"), y, *links, z]).soften(0.25)
    yield "Coupled IAP", coupled.bind({"x": rng.dirichlet(np.full(SEEN, 0.2), ROWS)})


def rows(table):
    return table.assign(note=table["note"].str[:42]).reset_index().to_dict("records")


if __name__ == "__main__":
    warnings.simplefilter("ignore", graphs.NotConverged)  # the tables say so
    rng = np.random.default_rng(0)
    for title, network in networks(rng):
        show(title, rows(network.compare_engines("z", seconds=3)))
    found = []
    for name in NETWORKS:
        network = load(name)
        target, *nodes = rng.permutation(list(network))[:21].tolist()
        likelihood = {node: rng.uniform(0.05, 1, (1000, len(network.states(node)))) for node in nodes}
        table = network.compare_engines(target, None, likelihood, engines=["loopy", "importance"], seconds=3)
        found += [{"network": name, **row} for row in rows(table)]
    show("bnlearn networks, soft evidence on twenty nodes", found)
