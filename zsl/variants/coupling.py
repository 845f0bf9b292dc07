"""Other ways to join the seen classes y to the attributes."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from graphs import Computed, Mixture, Network, Sensor, Table
from graphs.cpds.table import soften
from zsl.estimators import DAP, IAP
from zsl.task import Task

from .parts import fresh, sibling


def coupled(network: Network, slip: float = 0.4) -> Network:
    """IAP with one shared draw of y, in place of its posterior vector. Each link y → aₘ fails with chance ``slip``.

    Without the slip no unseen class would be possible, since none has a seen class's description.
    """
    mixtures = [cpd for cpd in network.cpds if isinstance(cpd, Mixture)]
    if not mixtures or len(mixtures) < len(network.graph["y"]):
        raise ValueError("coupled is a variant of IAP's plain layer y → aₘ. Use iap+coupled, before other variants.")
    if not 0 < slip <= 0.5:
        raise ValueError(f"The slip of coupled must be above 0 and at most 0.5; got {slip}.")
    tables = [Table(cpd.node, soften(cpd.links, slip), "y", cpd.states) for cpd in mixtures]
    return network.replace(network["y"].classifier, *tables)


def fused(network: Network, task: Task) -> Network:
    """DAP and IAP in one graph: each attribute has DAP's detector above it and IAP's equation 3 as a sensor below.

    Both read the same image, so each counts half.
    """
    if "y" in network:
        if not isinstance(network["y"], Computed):
            raise ValueError("fused needs IAP's posterior vector, which coupled replaces. Use one or the other.")
        direct = task.learn("DAP", lambda training: sibling(task, training, DAP).remove("z").cpds)
        indirect = network.cpds
        network = network.replace(*(cpd for cpd in direct if cpd.node in network and cpd.node != "x"))
    else:
        indirect = task.learn("IAP", lambda training: sibling(task, training, IAP).remove("z").cpds)
        network = network.add(*(cpd for cpd in indirect if cpd.node == "y"))
    rates, links = network["y"].classifier.base_rate, network["z"].links
    mixtures = [cpd for cpd in indirect if isinstance(cpd, Mixture) and cpd.node in links]
    sensors = [Sensor(fresh(network, f"{a.node} (by y)"), ("y", a.node), MixtureRatio(a, rates)) for a in mixtures]
    return network.add(*sensors).temper(0.5)


@dataclass(frozen=True, eq=False)
class MixtureRatio:
    """p(a | x) / p(a) by equation 3, which is the likelihood that the seen classes give an attribute."""

    mixture: Mixture
    rates: np.ndarray  # (seen classes,)

    def log_likelihoods(self, y: np.ndarray) -> np.ndarray:
        links, floor = self.mixture.links, max(self.mixture.floor, 1e-300)
        return np.log((y @ links).clip(floor, 1 - floor) / (self.rates @ links).clip(floor, 1 - floor))
