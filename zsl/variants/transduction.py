"""Transduction: EM over the unlabelled rows that are to be predicted.

A new sensor under z gives each candidate a Gaussian over the rows' readings. The rest of the network stays as it
is, and holds each Gaussian to its class's description.
"""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy.optimize import brentq
from scipy.special import softmax
from sklearn.utils import check_array
from sklearn.utils.extmath import randomized_svd

from graphs import Classifier, Network
from graphs.cpds.predictors import probabilities
from zsl.svm import Kernel, kernel_on, strips
from zsl.svm.blocks import sample_rows

from .calibration import tempered
from .sensors import GaussianSensor, LinearSensor, Reader, read, shrunk_inverse

STEPS = 6  # left to settle, the Gaussians drift from the classes to whatever else sets the rows apart
SHRINKAGE = (0.05, 0.5)  # of their covariance: the readings for each row, within these bounds
PRIOR_ROWS = 5.0  # at the mean of all rows, that each class starts with
LANDMARKS, COMPONENTS, ROWS_A_COMPONENT = 2000, 150, 15


def transduced(network: Network) -> Network:
    """The network with a sensor "clusters", learned from the rows that it is bound to."""
    readers = _readers(network)
    parts = [read(network, [reader]) for reader in readers]
    scale = np.concatenate([np.full(part.shape[1], max(part.var(0).sum(), 1e-12) ** -0.5) for part in parts])
    centre = np.hstack(parts).mean(0)
    readings = (np.hstack(parts) - centre) * scale  # each reader has an equal share of the variance
    scatter, start = readings.T @ readings, network.query("z").probs
    beliefs, shrinkage = start, float(np.clip(readings.shape[1] / len(readings), *SHRINKAGE))
    for _ in range(STEPS):
        counts = beliefs.sum(0) + PRIOR_ROWS
        means = beliefs.T @ readings / counts[:, None]
        precision = shrunk_inverse((scatter - means.T * beliefs.sum(0) @ means) / len(readings), shrinkage)
        arrays = {"means": means / scale + centre, "precision": precision * np.outer(scale, scale)}
        adapted = network.add(GaussianSensor.under_z(network, "clusters", readers, **arrays))
        # A row must not vote for a class on the strength of its own part in that class's mean.
        own_pull = beliefs / counts * (readings @ precision * readings).sum(1, keepdims=True)
        beliefs = adapted.query("z", likelihood={"z": softmax(-own_pull, axis=1).clip(min=1e-300)}).probs
    return _as_sure_as(adapted, float(start.max(1).mean()))


@dataclass(frozen=True, eq=False)
class ClassifierOutputs:
    """An SVM's margins, or another classifier's probabilities."""

    classifier: Any

    def readings(self, x: Any) -> np.ndarray:
        model = self.classifier
        return model.margins(x) if hasattr(model, "margins") else probabilities(model, x)


@dataclass(frozen=True, eq=False)
class KernelComponents:
    """The unlabelled rows' own principal components, which hold what no seen class had reason to learn."""

    kernel: Kernel
    axes: np.ndarray  # (landmarks, components)

    @classmethod
    def of(cls, trained: Kernel, x: Any) -> KernelComponents:
        x = check_array(x, accept_sparse="csr")
        kernel = kernel_on(trained.blocks, x, sample_rows(x.shape[0], LANDMARKS))
        gram = kernel.gram() - kernel.gram().mean(0)
        count = min(COMPONENTS, x.shape[0] // ROWS_A_COMPONENT)
        vectors, values, _ = randomized_svd(gram - gram.mean(1, keepdims=True), count, n_iter=2, random_state=0)
        return cls(kernel, (vectors - vectors.mean(0)) / np.sqrt(values.clip(min=1e-4 * values[0] + 1e-12)))

    def readings(self, x: Any) -> np.ndarray:
        x = check_array(x, accept_sparse="csr")
        return np.concatenate([self.kernel.against(x[span]) @ self.axes for span in strips(x, len(self.kernel))])


def _readers(network: Network) -> list[Reader]:
    """What the network reads already; and if a kernel is part of that, the rows' components under it."""
    readers = [reader for cpd in network.cpds if isinstance(cpd, LinearSensor) for reader in cpd.model]
    if not readers:
        detectors = (getattr(cpd, "classifier", cpd) for cpd in network.cpds)
        models = {id(cpd.model): cpd.model for cpd in detectors if isinstance(cpd, Classifier)}
        readers = [ClassifierOutputs(model) for model in models.values()]
    if not readers:
        raise ValueError("Transduction needs a network in which some classifier reads x.")
    kernel = getattr(getattr(readers[0], "classifier", None), "basis_", None)
    if isinstance(kernel, Kernel) and (network.rows or 0) >= ROWS_A_COMPONENT:
        readers.append(KernelComponents.of(kernel, network.value("x")))
    return readers


def _as_sure_as(network: Network, confidence: float) -> Network:
    """EM makes a network surer of itself whether or not it grows more right, so that is tempered away."""

    def excess(weight: float) -> float:
        return float(tempered(network, weight=weight).query("z").probs.max(1).mean()) - confidence

    if not excess(1e-3) < 0 < excess(1):
        return network
    return tempered(network, weight=brentq(excess, 1e-3, 1, rtol=0.01))
