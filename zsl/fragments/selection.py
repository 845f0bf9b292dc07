"""Choosing thresholds and fragments by their mutual information with the class."""

from __future__ import annotations

import numpy as np
from scipy.special import xlogy


def best_thresholds(scores: np.ndarray, in_class: np.ndarray) -> np.ndarray:
    """For each column of (images, fragments), the θ at which ``score > θ`` says most in favour of the class.

    It lies midway between two scores. A fragment that never favours the class gets its highest score.
    """
    order = np.argsort(-scores, axis=0, kind="stable")
    ranked = np.take_along_axis(scores, order, 0).astype(float)
    hits = np.cumsum(in_class[order], 0)[:-1]
    alarms = np.arange(1, len(scores))[:, None] - hits
    members, others = int(in_class.sum()), int((~in_class).sum())
    usable = (ranked[:-1] > ranked[1:]) & (hits * others > alarms * members)
    cut = np.where(usable, _information(hits, alarms, members, others), -1).argmax(0)
    columns = np.arange(scores.shape[1])
    return np.where(usable.any(0), (ranked[cut, columns] + ranked[cut + 1, columns]) / 2, ranked[0])


def greedy_choice(fired: np.ndarray, in_class: np.ndarray, count: int) -> np.ndarray:
    """Columns of (images, fragments), each in turn the one that adds most: max over f of min over g of I(f; C | g).

    Here g runs over the fragments already chosen, and over none (Ullman, Vidal-Naquet and Sali, 2002).
    """
    counted = fired.astype(np.float32)

    def within(images: np.ndarray) -> np.ndarray:
        groups = np.stack([images & in_class, images & ~in_class])
        hits, alarms = (groups.astype(np.float32) @ counted).astype(int)
        return _information(hits, alarms, *groups.sum(1))

    alone = within(np.ones(len(fired), bool))
    gains, chosen = alone.copy(), []
    for _ in range(min(count, fired.shape[1])):
        chosen.append(best := int((gains + 1e-9 * alone).argmax()))  # once nothing adds, the best alone
        gains = np.minimum(gains, within(fired[:, best]) + within(~fired[:, best]))
        gains[best] = -np.inf
    return np.array(chosen)


def firing_rates(fired: np.ndarray, in_class: np.ndarray, sources: np.ndarray) -> np.ndarray:
    """(fragments, 2): p(f | non-class) and p(f | class), by Laplace's rule.

    The image that a fragment was cut from, its row in ``sources``, matches perfectly and is not counted.
    """
    hits = fired[in_class].sum(0) - fired[sources, np.arange(len(sources))]
    alarms = fired[~in_class].sum(0)
    return np.column_stack([(alarms + 1) / ((~in_class).sum() + 2), (hits + 1) / (in_class.sum() + 1)])


def _information(hits: np.ndarray, alarms: np.ndarray, members: int, others: int) -> np.ndarray:
    """The number of images × I(f; C), in nats, where f fires in ``hits`` members and in ``alarms`` others."""
    total = members + others
    h = xlogy(np.arange(total + 1), np.arange(total + 1))
    joint = h[hits] + h[members - hits] + h[alarms] + h[others - alarms]
    return joint - h[hits + alarms] - h[total - hits - alarms] - h[members] - h[others] + h[total]
