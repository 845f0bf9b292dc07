"""Few-shot learning: a description counts as a few examples, and labelled rows are averaged in with it."""

from __future__ import annotations

import numpy as np

from graphs import Network, Signature
from graphs.cpds.base import frozen
from zsl.training import without_z

from .parts import base_rates
from .sensors import DirectionSensor, GaussianSensor, LinearSensor, read

WORTH = 5.0  # of a description, in examples
LEAST_AGREEMENT = 0.25  # the correlation between detectors and descriptions that is assumed, at worst


def few_shot(network: Network, truth: np.ndarray) -> Network:
    """Sharpen the candidates' descriptions by the bound rows, whose states of z are at the positions ``truth``."""
    members = truth == np.arange(len(network.states("z")))[:, None]
    shares = members / (WORTH + members.sum(1, keepdims=True))  # (classes, rows): each example's say in its class
    sensors = [cpd for cpd in network.cpds if isinstance(cpd, DirectionSensor | GaussianSensor)]
    changed = [_moved(sensor, network, shares) for sensor in sensors]
    if without_z(network).graph.out_degree("x"):
        changed.append(_relinked(network, truth, shares))  # type: ignore[arg-type]
    if not changed:
        raise ValueError("This network has neither attribute detectors nor class means for examples to sharpen.")
    return network.replace(*changed)


def _moved(sensor: LinearSensor, network: Network, shares: np.ndarray) -> LinearSensor:
    return sensor.changed(means=frozen(_averaged(sensor.means, read(network, sensor.model), shares)))


def _relinked(network: Network, truth: np.ndarray, shares: np.ndarray) -> Signature:
    """Each link p(aₘ | z) moves towards what the detectors say of the examples.

    On unseen classes they stray from their base rates less far than the truth does, so that is scaled up first.
    """
    z = network["z"]
    found, rates = without_z(network).marginals(z.links), base_rates(network, z.links)
    links = {name: np.where(np.isnan(link), rates[name], link) for name, link in z.links.items()}
    strayed = {name: found[name].probs - rates[name] for name in links}
    said, true = np.hstack([*strayed.values()]), np.hstack([links[name][truth] - rates[name] for name in links])
    agreement = max(np.vdot(said, true), LEAST_AGREEMENT * np.linalg.norm(said) * np.linalg.norm(true), 1e-12)
    gain = max(np.vdot(true, true) / agreement, 1)
    has_examples, moved = shares.any(1, keepdims=True), {}
    for name, link in links.items():
        new = _averaged(link, rates[name] + gain * strayed[name], shares).clip(min=0)
        moved[name] = np.where(has_examples, new / new.sum(1, keepdims=True), z.links[name])
    return z.with_links(moved)


def _averaged(described: np.ndarray, examples: np.ndarray, shares: np.ndarray) -> np.ndarray:
    return (1 - shares.sum(1, keepdims=True)) * described + shares @ examples
