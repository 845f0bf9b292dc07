"""Doubt on either side of an attribute: in the class's description, and in the detector."""

from __future__ import annotations

import numpy as np

from graphs import Classifier, Input, Network, Precomputed, Table
from zsl.evaluation.metrics import class_weights
from zsl.notes import note
from zsl.rehearsal import Rehearsal, rehearsals
from zsl.task import Task
from zsl.training import without_z

from .parts import fresh

EM_STEPS = 20


def soft(network: Network, task: Task) -> Network:
    """Links p(aₘ | z) from the table's strengths, with ½ at the threshold. An unknown entry is marginalised out."""
    if task.table.scale is None:
        note("The table holds no strengths, only yes and no, so soft links are the same as the fixed ones.")
    z = network["z"]
    links = zip(task.table.attributes, task.degrees(z.states).T, strict=True)
    return network.replace(z.with_links({name: link for name, link in links if name in z.links}))


def noisy(network: Network, task: Task) -> Network:
    """x → detected → aₘ, where p(aₘ | detected) comes from classes that the detector never saw."""
    tables = task.learn("error rates", lambda _: _error_tables(network, rehearsals(task)))
    names = {name: fresh(network, f"{name} (detected)") for name in tables}
    z, network = network["z"], network.rename(names)
    true = [Table(name, probs, names[name], network.states(names[name])) for name, probs in tables.items()]
    return network.edit(add=true, replace=[z])


def _error_tables(network: Network, staged: list[Rehearsal]) -> dict[str, np.ndarray]:
    """p(aₘ | detected) for each attribute, by EM with the detectors' outputs hidden."""
    names = list(network["z"].links)
    if not staged:
        return {name: np.eye(len(network.states(name))) for name in names}
    detected, true, weights = [], [], []
    for each in staged:
        rows = np.isin(each.y, each.unseen)
        found = without_z(each.network).marginals(names)
        detected.append(np.hstack([found[name].probs[rows] for name in names]))
        true.append([_described(each, name, network)[rows] for name in names])
        weights.append(class_weights(np.unique(each.y[rows], return_inverse=True)[1]) * len(each.unseen))

    x = np.concatenate(detected)
    cpds, start, outputs = [Input("x")], 0, Precomputed(tuple(range(x.shape[1])))
    for m, name in enumerate(names):
        count = len(network.states(name))
        columns, start = range(start, start + count), start + count
        cpds.append(Classifier(f"d{m}", outputs, states=range(count), columns=columns))  # type: ignore[arg-type]
        cpds.append(Table(f"a{m}", (np.eye(count) + 1 / count) / 2, f"d{m}", range(count)))  # type: ignore[arg-type]
    data = {f"a{m}": np.concatenate(column) for m, column in enumerate(zip(*true, strict=True))}
    # Each held-out class has the weight of one case, against which the pseudo-counts keep rare attributes in check.
    fitted = Network(cpds).fit(
        {"x": x, **data}, nodes=data, weights=np.concatenate(weights), smoothing=0.1, iterations=EM_STEPS, tolerance=0
    )
    return {name: _never_inverted(fitted[f"a{m}"].probs) for m, name in enumerate(names)}


def _described(each: Rehearsal, name: str, network: Network) -> np.ndarray:
    """(rows,) of the position of the attribute's state in each row's class, or None where that is unknown."""
    table, states = each.task.table, network.states(name)
    if name in table.attributes:
        present = table.values[:, table.attributes.index(name)]
        return np.where(np.isnan(present), None, np.nan_to_num(present).astype(int))[table.index(each.y)]
    link = each.network["z"].links.get(name, np.full((len(table.classes), len(states)), np.nan))
    return np.where(np.isnan(link[:, 0]), None, link.argmax(1))[each.generalized[1]]


def _never_inverted(probs: np.ndarray) -> np.ndarray:
    """Holding out a rare attribute's only class makes its detector look worse than chance. It is merely useless."""
    return probs if np.trace(probs) > 1 else np.tile(probs.mean(0), (len(probs), 1))
