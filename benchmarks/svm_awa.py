"""The SVMs on Animals with Attributes, against scikit-learn on the same threads.

python benchmarks/svm_awa.py paper        # χ² kernel, solver and whole pipeline; the peer is scaled from samples
python benchmarks/svm_awa.py agreement    # accuracy of both pipelines at 150 training rows a class
python benchmarks/svm_awa.py dap-2009     # or iap-2009, dap, iap, dap-nystrom, iap-nystrom: accuracy, time, memory
"""

import resource
import sys

import numpy as np
from svm_peers import peer_chi2, peer_platt, peer_scores, peer_svms, spread_out, timed, zero_shot_accuracy
from timing import DATA, show

import zsl
from zsl.classifiers import paper_logistic, paper_svm, svm
from zsl.svm import hinge, kernel_on, shared_kernels

data = zsl.load_dataset(DATA / "awa")
is_unseen = np.isin(data.y, data.unseen)
train, test = np.flatnonzero(~is_unseen), np.flatnonzero(is_unseen)
classes, signatures = data.table.index(data.y), np.asarray(data.table.values, float)
Y = signatures[classes]


def accuracy(P):
    candidates, truth = np.unique(classes[test], return_inverse=True)
    return zero_shot_accuracy(P, truth, signatures[np.unique(classes[train])], signatures[candidates])


def our_pipeline(rows):
    model = paper_svm(data.blocks).fit(data.X[rows], Y[rows])
    return model, model.predict_proba(data.X[test])


def paper():
    our_pipeline(train[::100])[0].predict(data.X[:1])  # loads the compiled code
    with shared_kernels():  # only so that the Gram matrix need not be computed again for the solvers
        (model, P), whole = timed(lambda: our_pipeline(train))
        everything = kernel_on(model.basis_.blocks, data.X, train).gram()
    held, blocks = train[model.held_out_.rows], model.basis_.blocks
    fitted = np.setdiff1d(train, held)
    del model
    kernel, sample = kernel_on(blocks, data.X, fitted), data.X[spread_out(held, 32)]
    held_rows, our_rows = timed(lambda: kernel.against(data.X[held]))
    expected, peer_rows = timed(lambda: peer_chi2(sample, data.X[fitted], blocks))
    peer_row = peer_rows / len(sample)
    exact = peer_chi2(sample.astype(float), data.X[fitted[::20]].astype(float), blocks)
    ours = held_rows[np.searchsorted(held, spread_out(held, 32))]
    errors = [abs(each[:, ::20] - exact).max() for each in (ours, expected)]
    print("largest kernel error: ours {:.1e}; the peer's, in float32, {:.1e}".format(*errors))

    gram, attributes = everything[np.ix_(*[np.isin(train, fitted)] * 2)], spread_out(range(85), 4)
    del everything
    found, our_solver = timed(lambda: hinge.fit_gram(gram, 2 * Y[fitted] - 1, 10, seed=0, spare=0))
    gram = gram.astype(np.float64)
    svms, peer_solver = timed(lambda: peer_svms(gram, Y[fitted][:, attributes], 10))
    peer_solver *= 85 / len(attributes)
    difference = (held_rows @ found.coef + found.bias)[:, attributes] - peer_scores(svms, held_rows)
    print(f"held-out decision values differ by at most {abs(difference).max():.1e}; converged: {found.converged.all()}")
    print(f"accuracy: {accuracy(P):.2f}%")
    times = {
        f"χ² kernel, {len(held)} × {len(fitted)} rows": (our_rows, peer_row * len(held)),
        "85 SVMs": (our_solver, peer_solver),
        "whole pipeline": (whole, peer_row * len(data.X) + peer_solver),
    }
    show("Seconds", [{"step": step, "ours": a, "scikit-learn": b, "ratio": b / a} for step, (a, b) in times.items()])


def agreement():
    """The peer is given our kernel values, which `paper` shows to be its own, and our held-out rows."""
    rows = np.concatenate([train[classes[train] == each][:150] for each in np.unique(classes[train])])
    model, P = our_pipeline(rows)
    held = rows[model.held_out_.rows]
    fitted = np.setdiff1d(rows, held)
    kernel = kernel_on(model.basis_.blocks, data.X, fitted)
    svms = peer_svms(kernel.gram().astype(np.float64), Y[fitted], 10)
    held_scores, scores = (peer_scores(svms, kernel.against(data.X[part])) for part in (held, test))
    peer = peer_platt(held_scores, Y[held], scores)
    show("Accuracy, %", [{"ours": accuracy(P), "scikit-learn": accuracy(peer), "mean |Δp|": abs(P - peer).mean()}])


def method(name):
    classifiers = {"dap-2009": paper_svm, "iap-2009": paper_logistic}
    classifier = classifiers.get(name, svm)(data.blocks)
    if name.endswith("nystrom"):
        classifier.set_params(rank=4096)
    model = (zsl.DAP if name.startswith("dap") else zsl.IAP)(data.table, classifier)
    if name in classifiers:
        model.set_params(floor=1e-15)
    _, fit = timed(lambda: model.fit(data.X[train], data.y[train]))
    score, predict = timed(lambda: model.score(data.X[test], data.y[test]))
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * 1024 / 1e9
    show(name, [{"accuracy, %": 100 * score, "fit, s": fit, "predict, s": predict, "peak, GB": peak}])


for name in sys.argv[1:]:
    {"paper": paper, "agreement": agreement}.get(name, lambda name=name: method(name))()
