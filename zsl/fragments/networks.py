"""The fragment classifier as a graph: class → fⱼ → dⱼ ← x, for one class or for many."""

from __future__ import annotations

from collections.abc import Mapping

import numpy as np

from graphs import Input, Network, Sensor, Table
from zsl.fragments.detector import Detector
from zsl.fragments.objectness import Objectness

BACKGROUND = "background"
MIRRORED = 0.2  # the prior probability that an object faces the other way than its class's fragments do


def fragment_network(name: str, detector: Detector, rates: np.ndarray, objectness: Objectness | None = None) -> Network:
    """Naive Bayes over fragments, whose ``rates`` (fragments, 2) are p(fⱼ | background) and p(fⱼ | class).

    The slides' weight wⱼ(d) is the log-ratio of the two rows of fⱼ's table. Under each fⱼ the sensor dⱼ holds what
    the detector saw. The hidden node ``mirrored``, which all detections share, lets the object face either way.
    """
    if name == BACKGROUND:
        raise ValueError(f"{BACKGROUND!r} is the state for images of no class; give the class another name")
    cpds = [Input("x"), Table("class", [0.5, 0.5], states=(BACKGROUND, name))]
    pose = ("mirrored",) * detector.mirror
    if pose:
        cpds.append(Table("mirrored", [1 - MIRRORED, MIRRORED]))
    columns = np.arange(len(rates) * 2 * (1 + len(pose))).reshape(len(rates), *(2,) * len(pose), 2)
    for j, rows in enumerate(np.stack([1 - rates, rates], axis=2)):
        cpds.append(Table(f"f{j}", rows, parents="class"))
        cpds.append(Sensor(f"d{j}", ("x", *pose, f"f{j}"), detector, columns[j]))
    if objectness is not None:
        cpds.append(Sensor("object", ("x", "class"), objectness, (0, 1)))
    return Network(cpds)


def joint_network(networks: Mapping[str, Network]) -> Network:
    """Many classes' networks, edited or not, under one class node. Node ``f3`` of ``dog`` becomes ``dog f3``.

    A node uses its non-class row for every class but its own. The ``object`` sensors are left out: they cannot
    tell classes apart, and would make an object of a new class pass for a known one.
    """
    states = (BACKGROUND, *networks)
    cpds = [Input("x"), Table("class", np.full(len(states), 1 / len(states)), states=states)]
    for name, network in networks.items():
        own = [int(state == name) for state in states]
        names = {node: f"{name} {node}" for node in network if node not in ("x", "class", "object")}
        for cpd in map(network.__getitem__, names):
            cpds.append((cpd.restricted("class", own, network) if "class" in cpd.parents else cpd).renamed(names))
    return Network(cpds)


def log_odds(bound: Network) -> np.ndarray:
    """(rows, classes): each class's posterior log-odds against the background, less the prior's."""
    logs = bound.query("class").log_probs - np.log(bound["class"].probs)
    return (logs[:, 1:] - logs[:, :1]).round(9)  # equal sums of weights must tie, in whatever order they were added
