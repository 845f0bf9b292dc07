"""Doubt on either side of an attribute: in the class's description, and in the detector."""

from __future__ import annotations

import numpy as np

from graphs import Network, Table
from zsl.evaluation.metrics import class_weights
from zsl.notes import note
from zsl.rehearsal import Rehearsal, rehearsals
from zsl.task import Task
from zsl.training import without_z

from .parts import base_rates, fresh

LEAST_TRUST = 0.01


def soft(network: Network, task: Task) -> Network:
    """Links p(aₘ | z) from the table's strengths, with ½ at the threshold. An unknown entry is marginalised out."""
    if task.table.scale is None:
        note("The table holds no strengths, only yes and no, so soft links are the same as the fixed ones.")
    z = network["z"]
    links = zip(task.table.attributes, task.degrees(z.states).T, strict=True)
    return network.replace(z.with_links({name: link for name, link in links if name in z.links}))


def noisy(network: Network, task: Task) -> Network:
    """x → detected → aₘ. The attribute follows its detector with some probability, and else its own base rate.

    That probability comes from classes that the detector never saw.
    """
    z = network["z"]
    trust = task.learn("trust", lambda _: _trust(list(z.links), rehearsals(task)))
    rates, names = base_rates(network, trust), {name: fresh(network, f"{name} (detected)") for name in trust}
    errors = {name: share * np.eye(len(rates[name])) + (1 - share) * rates[name] for name, share in trust.items()}
    true = [Table(name, probs, names[name], network.states(name)) for name, probs in errors.items()]
    return network.rename(names).edit(add=true, replace=[z])


def _trust(names: list[str], staged: list[Rehearsal]) -> dict[str, float]:
    """The slope of the truth on the detector's output, both less the base rate.

    A few held-out classes say little of one attribute, so each slope is drawn about halfway to that of them all.
    """
    agreement, spread = np.zeros(len(names)), np.zeros(len(names))
    for each in staged:
        (_, truth, is_unseen), links = each.generalized, each.network["z"].links
        rows, present = is_unseen[truth], [name for name in names if name in links]
        found, rates = without_z(each.network).marginals(present), base_rates(each.network, present)
        weights = class_weights(truth[rows])
        for name in present:
            said, true = found[name].probs[rows] - rates[name], links[name][truth[rows]] - rates[name]
            agreement[names.index(name)] += weights @ np.nansum(said * true, 1)
            spread[names.index(name)] += weights @ (said**2 * ~np.isnan(true)).sum(1)
    if not spread.any():
        return dict.fromkeys(names, 1.0)
    slopes = (agreement + agreement.mean()) / (spread + spread.mean())
    return dict(zip(names, slopes.clip(LEAST_TRUST, 1).tolist(), strict=True))
