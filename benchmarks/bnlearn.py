"""The exact engine against pyAgrum's fastest, on the bnlearn networks that pgmpy ships. One thread each.

Each network gets twenty seeded queries with one target and soft evidence on some other nodes. pyAgrum answers one
row at a time, so its time is measured on a few rows and scaled.
"""

import gc
import gzip
import sys
import tempfile
import time
from contextlib import suppress
from importlib.resources import files
from pathlib import Path

import numpy as np
import pyagrum
from scipy.stats import gmean
from threadpoolctl import threadpool_limits
from timing import best_time, show

import graphs

NETWORKS = ["asia", "child", "insurance", "alarm", "hailfinder", "hepar2", "win95pts", "andes", "pathfinder"]
ROWS, PEER_ROWS, QUERIES = 10_000, 5, 20


def load(name):
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "network.bif")
        path.write_bytes(gzip.decompress((files("pgmpy") / f"utils/example_models/{name}.bif.gz").read_bytes()))
        return graphs.Network.read_bif(path)


def to_pyagrum(network):
    """The same float64 tables, copied in memory."""
    peer = pyagrum.BayesNet()
    for node in network:
        peer.add(pyagrum.RangeVariable(node, "", 0, len(network.states(node)) - 1))
    for cpd in network.cpds:
        for parent in reversed(cpd.parents):
            peer.addArc(parent, cpd.node)
        peer.cpt(cpd.node).fillWith(cpd.probs.ravel().tolist())
    return peer


def peer_run(engine, target, rows, in_place):
    """Seconds a row, and the answers. Changing the evidence in place lets pyAgrum keep its junction tree."""
    engine.setNumberOfThreads(1)
    engine.setTargets({target})
    engine.setEvidence(rows[-1])
    engine.makeInference()
    answers, start = [], time.perf_counter()
    for row in rows:
        if in_place:
            for node, weights in row.items():
                engine.chgEvidence(node, weights)
        else:
            engine.setEvidence(row)
        engine.makeInference()
        answers.append(engine.posterior(target).toarray())
    return (time.perf_counter() - start) / len(rows), answers


def peer_time(peer, target, rows):
    """The time of pyAgrum's fastest exact engine, used in its faster way, and its default engine's answers."""
    runs = []
    for kind in (pyagrum.LazyPropagation, pyagrum.ShaferShenoyInference, pyagrum.VariableElimination):
        runs.append(peer_run(kind(peer), target, rows, in_place=False))
        with suppress(pyagrum.NotFound):  # some of its engines fail on some changes in place
            runs.append(peer_run(kind(peer), target, rows, in_place=True))
    return min(seconds for seconds, _ in runs), runs[0][1]


def one_query(network, peer, rng, observed):
    target, *nodes = rng.permutation(list(network))[: observed + 1].tolist()
    likelihood = {node: rng.uniform(0.05, 1, (ROWS, len(network.states(node)))) for node in nodes}
    rows = [{node: weights[i].tolist() for node, weights in likelihood.items()} for i in range(PEER_ROWS)]
    theirs, answers = peer_time(peer, target, rows)

    first = best_time(lambda: network.query(target, likelihood=rows[0]), 1)
    single = best_time(lambda: [network.query(target, likelihood=row).probs for row in rows], 2) / len(rows)
    network.query(target, likelihood={node: weights[:2] for node, weights in likelihood.items()})
    results = []
    batch = best_time(lambda: results.append(network.query(target, likelihood=likelihood).probs), 2)
    return theirs, batch, single, first - single, np.abs(results[0][:PEER_ROWS] - answers).max()


def compare(name, network, observed):
    peer, rng = to_pyagrum(network), np.random.default_rng(observed)
    theirs, batch, single, compiling, error = np.array(
        [one_query(network, peer, rng, observed) for _ in range(QUERIES)]
    ).T
    return {
        "network": name,
        "pyAgrum ms a row": 1e3 * theirs.mean(),
        "ms for 10,000": 1e3 * batch.mean(),
        "speed-up": ROWS * theirs.sum() / batch.sum(),
        "least": (ROWS * theirs / batch).min(),
        "compile ms": 1e3 * compiling.mean(),
        "one row ÷ pyAgrum": single.sum() / theirs.sum(),
        "largest error": error.max(),
    }


def all_marginals(name, network):
    """A likelihood on every node leaves nothing to prune or to fold."""
    rng = np.random.default_rng(0)
    likelihood = {node: rng.uniform(0.05, 1, (500, len(network.states(node)))) for node in network}
    total = best_time(lambda: network.log_evidence(likelihood=likelihood), 3)
    every = best_time(lambda: [each.probs for each in network.marginals(likelihood=likelihood).values()], 3)
    return {"network": name, "log-evidence ms": 1e3 * total, "all marginals ms": 1e3 * every, "ratio": every / total}


if __name__ == "__main__":
    networks = {name: load(name) for name in sys.argv[1:] or NETWORKS}
    gc.collect()
    gc.freeze()  # or a collection over the imported libraries lands in some query's compile time
    with threadpool_limits(1):
        for observed in (5, 20):
            rows = [compare(name, network, observed) for name, network in networks.items()]
            show(f"Soft evidence on {observed} nodes, or on all others", rows)
            print(f"geometric mean of the speed-ups: {gmean([row['speed-up'] for row in rows]):,.0f}")
        show("All marginals, 500 rows", [all_marginals(name, network) for name, network in networks.items()])
