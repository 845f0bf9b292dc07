"""The SVMs on synthetic 2,048-column embeddings.

python benchmarks/svm_embeddings.py rbf 5000 4 0.01 1  # or linear: the hinge solver; rows, outputs, then each C
python benchmarks/svm_embeddings.py cub                # or sun: fit and predict at that benchmark's shape
python benchmarks/svm_embeddings.py rows 250000        # time and peak memory past the Gram matrix
python benchmarks/svm_embeddings.py mapped FILE.npy    # a million rows from a file of 4 GB, which it writes
"""

import resource
import sys
import tracemalloc
import warnings
from pathlib import Path

import numpy as np
import pandas as pd
from sklearn.exceptions import ConvergenceWarning
from sklearn.metrics.pairwise import linear_kernel, rbf_kernel
from sklearn.svm import LinearSVC
from svm_peers import embeddings, peer_platt, peer_scores, peer_svms, spread_out, timed, zero_shot_accuracy
from timing import best_time, show

import zsl
from zsl.classifiers import svm
from zsl.compiled import in_threads
from zsl.svm import CalibratedSVM

NOISE = 0.2
SHAPES = {"cub": (7057, 312, 150, 50), "sun": (10320, 102, 645, 72)}  # training rows, attributes, seen, unseen


def solver(kernel, count, outputs, *values):
    """The peers run two of the outputs, one on each thread, and are stopped after a bounded number of steps."""
    X, y, signatures = embeddings(int(count), 40, 85)
    Y = signatures[y, : int(outputs)] ^ (np.random.default_rng(1).random((len(X), int(outputs))) < NOISE)
    CalibratedSVM(kernel, C=1, loss="hinge").fit(X[:600, :300], Y[:600, :2])  # loads the compiled code
    warnings.simplefilter("ignore", ConvergenceWarning)
    results = []
    for C in map(float, values):
        model, ours = timed(lambda C=C: CalibratedSVM(kernel, C=C, loss="hinge", holdout=0.1).fit(X, Y))
        rows, labels = (np.delete(part, model.held_out_.rows, 0) for part in (X, Y))
        peers = {"SVC": libsvm(rows, labels, C, model)}
        if kernel == "linear" and C < 1:  # from there on it is several times slower than SVC
            peers["LinearSVC"] = liblinear(rows, labels, C)
        for name, (seconds, converged) in peers.items():
            result = {"C": C, "ours, s": ours, "converged": model.converged_.all(), "gap": model.gap_.max()}
            results.append(
                result | {"peer": name, "its s": seconds, "it converged": converged, "ratio": seconds / ours}
            )
    show(f"{kernel}, {len(X)} rows, {outputs} outputs, {NOISE:.0%} of the labels flipped", results)


def libsvm(X, Y, C, model):
    """On a Gram matrix from BLAS, which is far quicker than SVC's own kernels."""
    gamma, X = model.basis_.blocks[0].gamma, X - X.mean(axis=0)
    gram, shared = timed(
        lambda: (rbf_kernel(X, gamma=gamma) if model.kernel == "rbf" else linear_kernel(X)).astype(float)
    )
    svms, seconds = timed(lambda: peer_svms(gram, Y[:, :2], C, max_iter=3_000_000))
    return shared + seconds * Y.shape[1] / 2, all(each.fit_status_ == 0 for each in svms)


def liblinear(X, Y, C, passes=5000):
    X = X - X.mean(axis=0)
    svms, seconds = timed(
        lambda: in_threads(lambda y: LinearSVC(C=C, loss="hinge", max_iter=passes).fit(X, y), Y.T[:2])
    )
    return seconds * Y.shape[1] / 2, all(each.n_iter_ < passes for each in svms)


def shape(name):
    """The peer shares one Gram matrix from BLAS among its SVCs, and is scaled from 12 attributes."""
    count, attributes, seen, unseen = SHAPES[name]
    X, y, signatures = embeddings(count * (seen + unseen) // seen + seen, seen + unseen, attributes)
    train, test = np.flatnonzero(y < seen)[:count], np.flatnonzero(y >= seen)
    Y, results = signatures[y], []
    models = {"default": svm(), "hinge": CalibratedSVM("rbf", C=1, loss="hinge", holdout=0.1)}
    for label, model in models.items():
        model.fit(X[:600], Y[:600])  # loads the compiled code
        P, seconds = timed(lambda model=model: model.fit(X[train], Y[train]).predict_proba(X[test]))
        score = zero_shot_accuracy(P, y[test] - seen, signatures[:seen], signatures[seen:].astype(float))
        one = best_time(lambda model=model: model.predict_proba(X[:1]), 20)
        row = best_time(lambda model=model: model.basis_.against(X[:1]), 20)
        results.append(
            {
                "model": label,
                "s": seconds,
                "accuracy, %": score,
                "one row, ms": 1e3 * one,
                "its kernel row, ms": 1e3 * row,
            }
        )
    held, some, gamma = train[model.held_out_.rows], spread_out(range(attributes), 12), model.basis_.blocks[0].gamma
    fitted = np.setdiff1d(train, held)

    def kernels():
        return rbf_kernel(X[fitted], gamma=gamma).astype(float), rbf_kernel(
            X[np.r_[held, test]], X[fitted], gamma=gamma
        )

    def attribute_models():
        scores = peer_scores(peer_svms(gram, Y[fitted][:, some], 1), others)
        return peer_platt(scores[: len(held)], Y[held][:, some], scores[len(held) :])

    (gram, others), shared = timed(kernels)
    expected, seconds = timed(attribute_models)
    peer = shared + seconds * attributes / len(some)
    show(f"{name}: scikit-learn takes {peer:.1f} s", [each | {"ratio": peer / each["s"]} for each in results])
    print(f"hinge's probabilities differ from the peer's by {abs(P[:, some] - expected).mean():.4f} on average")


def dap(rows):
    X, y, signatures = embeddings(rows + 1000, 40, 85)
    extra = np.random.default_rng(1).random((10, 85)) < 0.3
    frame = pd.DataFrame(np.vstack([signatures, extra]).astype(int)).add_prefix("a")
    model, seconds = timed(lambda: zsl.DAP(zsl.AttributeTable(frame)).fit(X[:rows], y[:rows]))
    return model, seconds, np.mean((model.predict_attributes(X[rows:]) > 0.5) == signatures[y[rows:]])


def many_rows(count):
    _, seconds, right = dap(int(count))
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * 1024 / 1e9
    show("DAP", [{"rows": count, "fit, s": seconds, "peak, GB": peak, "attributes right on new rows": right}])


def mapped(path):
    """Allocations are traced, since resident memory also counts the file's pages, which the system may drop."""
    model = dap(2000)[0]
    X, some = np.lib.format.open_memmap(path, "w+", np.float16, (10**6, 2048)), embeddings(10**4, 40, 85)[0]
    X.reshape(100, 10**4, 2048)[:] = some.astype(np.float16)
    X, results = np.load(path, mmap_mode="r"), []
    for count in (10**5, 10**6):
        tracemalloc.start()
        _, seconds = timed(lambda count=count: model.predict(X[:count]))
        results.append({"rows": count, "s": seconds, "peak allocated, GB": tracemalloc.get_traced_memory()[1] / 1e9})
        tracemalloc.stop()
    Path(path).unlink()
    show("DAP trained on 2,000 rows, predicting from a memory-mapped file", results)


command, *arguments = sys.argv[1:]
if command in SHAPES:
    shape(command)
elif command in ("rbf", "linear"):
    solver(command, *arguments)
else:
    {"rows": many_rows, "mapped": mapped}[command](*arguments)
