"""The generic engine on DAP's network, against the two matrix products of the paper's equation 2."""

import numpy as np
import pandas as pd
from scipy.special import softmax
from timing import best_time, show

import graphs
import zsl


def dap(attributes, candidates, rows, seed=0):
    """A network over random signatures, its inputs, and the closed form of its posterior."""
    rng = np.random.default_rng(seed)
    values = (rng.random((40 + candidates, attributes)) < 0.4).astype(int)
    table = zsl.AttributeTable(pd.DataFrame(values, [f"c{k}" for k in range(len(values))]).add_prefix("a"))
    P = rng.beta(1, 1.5, (rows, attributes))
    p, S = table.values[:40].mean(0), table.values[40:]
    network = zsl.dap_network(table, seen=table.classes[:40])
    return network, P, lambda: softmax(np.log(P / p) @ S.T + np.log((1 - P) / (1 - p)) @ (1 - S).T, axis=1)


def drop(net):
    return net.remove("a0")


def noise(net):
    names = net["z"].links
    return net.edit(
        add=[net[name].renamed({name: f"{name} detector"}) for name in names],
        replace=[graphs.Table(name, [[0.8, 0.2], [0.2, 0.8]], f"{name} detector") for name in names],
    )


def hierarchy(net):
    members = np.arange(len(net.states("z"))) % 3 == np.arange(3)[:, None]
    prior = graphs.Table("z", members / members.sum(1, keepdims=True), "family", net.states("z"))
    return net.edit(add=[graphs.Table("family", members.sum(1) / members.sum())], replace=[net["z"].with_prior(prior)])


def bind_and_query(attributes, candidates, rows):
    network, P, closed_form = dap(attributes, candidates, rows)
    assert np.allclose(network.bind({"x": P}).query("z").probs, closed_form(), atol=1e-9)
    ours, theirs = best_time(lambda: network.bind({"x": P}).query("z").probs, 15), best_time(closed_form, 15)
    shape = {"rows": rows, "attributes": attributes, "candidates": candidates}
    return {**shape, "ms": 1e3 * ours, "closed form ms": 1e3 * theirs, "ratio": ours / theirs}


def edit_and_query(edit):
    network, P, closed_form = dap(85, 10, 6180)
    bound = network.bind({"x": P})
    ours = best_time(lambda: edit(bound).query("z").probs, 15)
    return {"edit": edit.__name__, "ms": 1e3 * ours, "ratio to closed form": ours / best_time(closed_form, 15)}


def other_queries(attributes, candidates):
    network, P, _ = dap(attributes, candidates, 6180)
    bound, answer = network.bind({"x": P}), {"a0": [0.1, 0.9]}
    queries = {
        "log_evidence": lambda: bound.log_evidence(likelihood=answer),
        "marginals": lambda: [each.probs for each in bound.marginals(likelihood=answer).values()],
        "most_probable": lambda: bound.most_probable(),
        "sample": lambda: bound.sample(seed=0),
        "explain": lambda: bound.explain("z"),
    }
    return {"shape": f"{attributes} × {candidates}"} | {name: 1e3 * best_time(run) for name, run in queries.items()}


def growth(attributes, rows):
    import tracemalloc

    network, P, _ = dap(attributes, 10, rows)
    seconds = best_time(lambda: network.bind({"x": P}).query("z").probs)
    tracemalloc.start()
    network.bind({"x": P}).query("z")
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return {"rows": rows, "attributes": attributes, "ms": 1e3 * seconds, "peak MB": peak / 1e6}


if __name__ == "__main__":
    show("Bind and query, compiled already", [bind_and_query(*size, 6180) for size in ((85, 10), (312, 200))])
    show("Edit, compile and query 6,180 bound rows", [edit_and_query(edit) for edit in (drop, noise, hierarchy)])
    sizes = (85, 6180), (85, 61_800), (850, 6180), (850, 61_800), (3400, 6180)
    show("Growth", [growth(*size) for size in sizes])
    show("Other queries on 6,180 bound rows, ms", [other_queries(85, 10), other_queries(312, 200)])
