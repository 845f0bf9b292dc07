"""What the SVM benchmarks share: scikit-learn's recipe on every core, and synthetic embeddings."""

import time

import numpy as np
from sklearn.linear_model import LogisticRegression
from sklearn.metrics.pairwise import chi2_kernel
from sklearn.svm import SVC

from zsl.compiled import in_threads, thread_count


def timed(work):
    """The result of one run, and its seconds. On one thread they are CPU seconds, which other jobs disturb less."""
    clock = time.process_time if thread_count() == 1 else time.perf_counter
    start = clock()
    return work(), clock() - start


def spread_out(items, count):
    return np.asarray(items)[((np.arange(count) + 0.5) * len(items) / count).astype(int)]


def peer_chi2(A, B, blocks):
    """The sum of ``chi2_kernel`` over the blocks, with the rows of A divided among the threads."""
    columns = [slice(block.start, block.stop) for block in blocks]
    others = [np.array(B[:, each]) for each in columns]

    def part(rows):
        pieces = zip(blocks, columns, others, strict=True)
        return sum(chi2_kernel(np.array(rows[:, each]), other, gamma=block.gamma) for block, each, other in pieces)

    return np.vstack(in_threads(part, np.array_split(A, thread_count())))


def peer_svms(gram, Y, C, **options):
    """An ``SVC`` for each column of Y, one on each thread. It needs the Gram matrix in float64."""
    return in_threads(lambda y: SVC(kernel="precomputed", C=C, cache_size=2000, **options).fit(gram, y), Y.T)


def peer_scores(svms, rows):
    """Their decision values, as one matrix product, which is quicker than ``decision_function``."""
    coef = np.zeros((rows.shape[1], len(svms)), rows.dtype)
    for column, svm in enumerate(svms):
        coef[svm.support_, column] = svm.dual_coef_[0]
    return rows @ coef + [svm.intercept_[0] for svm in svms]


def peer_platt(held_scores, held_labels, scores):
    """p(1) for each column of ``scores``."""
    columns = zip(held_scores.T, held_labels.T, scores.T, strict=True)
    fitted = [(LogisticRegression(C=1e6).fit(x[:, None], y), new) for x, y, new in columns]
    return np.column_stack([sigmoid.predict_proba(new[:, None])[:, 1] for sigmoid, new in fitted])


def embeddings(rows, classes, attributes, seed=0):
    """Rows (rows, 2048) like a network's pooled activations, their classes, and the classes' 0/1 attributes.

    They are rectified mixtures of 256 factors with a decaying spectrum, whose class means follow the attributes.
    """
    rng = np.random.default_rng(seed)
    signatures = rng.random((classes, attributes)) < rng.uniform(0.1, 0.5, attributes)
    means = (signatures - signatures.mean(0)) @ rng.normal(size=(attributes, 256)) * (1.2 / attributes**0.5)
    means += 0.3 * rng.normal(size=means.shape)
    mixing = (rng.normal(size=(256, 2048)) / (3 * np.arange(1, 257)[:, None] ** 0.5)).astype(np.float32)
    y = rng.permutation(rows) % classes
    X = np.empty((rows, 2048), np.float32)
    for start in range(0, rows, 4096):
        factors = means[y[start : start + 4096]].astype(np.float32)
        factors += rng.standard_normal(factors.shape, np.float32)
        noise = 0.7 * (rng.random((len(factors), 2048), np.float32) - 0.5)
        X[start : start + 4096] = np.maximum(factors @ mixing + noise, 0)
    return X, y, signatures


def zero_shot_accuracy(P, y, seen_signatures, signatures):
    """Equation 2 on p(attribute | x), where y indexes the candidates' signatures; the mean over classes."""
    varies = seen_signatures.std(axis=0) > 0
    P, prior, S = np.clip(P[:, varies], 1e-15, 1 - 1e-15), seen_signatures.mean(axis=0)[varies], signatures[:, varies]
    guesses = (np.log(P / prior) @ S.T + np.log((1 - P) / (1 - prior)) @ (1 - S).T).argmax(axis=1)
    return 100 * np.mean([np.mean(guesses[y == each] == each) for each in np.unique(y)])
