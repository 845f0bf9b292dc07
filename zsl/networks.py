"""The three networks of Figure 2 in Lampert, Nickisch and Harmeling (2009).

x is the image, y a seen class, aₘ an attribute and z a candidate class. With an unfitted ``classifier`` a network
waits for ``fit``. Without one, x is itself the matrix of the classifiers' probabilities.
"""

from __future__ import annotations

from collections.abc import Iterable
from typing import Any

from graphs import Classifier, Computed, Input, Mixture, Network, Table
from graphs.cpds.classifier import FLOOR
from zsl.layers import attribute_layer, class_layer, seen_class_classifier
from zsl.table import AttributeTable
from zsl.task import Task


def flat_network(
    table: AttributeTable, seen: Iterable[Any], classifier: Any = None, *, floor: float = FLOOR
) -> Network:
    """Figure 2(a): x → y. Nothing connects the unseen classes z, so nothing can be learned of them."""
    task = Task.of(table, seen, candidates="all")
    unseen = [name for name in table.classes if name not in task.seen]
    z = [Table("z", [1 / len(unseen)] * len(unseen), states=unseen)] if unseen else []
    return Network([Input("x"), seen_class_classifier(task, classifier, floor), *z])


def dap_network(
    table: AttributeTable,
    seen: Iterable[Any],
    classifier: Any = None,
    *,
    candidates: str | Iterable[Any] = "unseen",
    class_priors: Any = None,
    attribute_priors: Any = "empirical",
    floor: float = FLOOR,
) -> Network:
    """Figure 2(b), direct attribute prediction: x → aₘ → z.

    Exact inference gives equation 1, p(z | x) ∝ p(z) ∏ₘ p(aₘᶻ | x) / p(aₘᶻ). Without a classifier, x has a column
    of p(aₘ | x) for each attribute of the table.
    """
    task = Task.of(table, seen, candidates)
    x = Input("x")
    a: list[Classifier] = attribute_layer(task, classifier, floor)  # p(aₘ | x), with parameters βₘ
    z = class_layer(task, class_priors, attribute_priors)  # the thick, fixed links
    return Network([x, *a, z])


def iap_network(
    table: AttributeTable,
    seen: Iterable[Any],
    classifier: Any = None,
    *,
    candidates: str | Iterable[Any] = "unseen",
    class_priors: Any = None,
    attribute_priors: Any = "empirical",
    floor: float = FLOOR,
) -> Network:
    """Figure 2(c), indirect attribute prediction: x → y → aₘ → z.

    y holds the whole vector p(y | x), from which equation 3 gives p(aₘ | x) = Σₖ p(aₘ | yₖ) p(yₖ | x); the rest is
    as in DAP. Without a classifier, x has a column of p(yₖ | x) for each class of ``seen``, in that order.
    """
    task = Task.of(table, seen, candidates)
    x = Input("x")
    y = Computed(seen_class_classifier(task, classifier, floor))  # p(y | x), with parameters αₖ
    a = [Mixture(name, links, "y", floor=floor) for name, links in task.seen_links().items()]  # equation 3
    z = class_layer(task, class_priors, attribute_priors)
    return Network([x, y, *a, z])
