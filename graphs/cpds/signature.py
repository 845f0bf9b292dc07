"""The signature: a class given its attributes, by Bayes' rule, in one small factor for each attribute."""

from __future__ import annotations

from collections.abc import Hashable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import ArrayLike

from graphs.cpds.base import CPD, as_distributions, by_name, frozen, with_complement
from graphs.cpds.table import Table, soften
from graphs.errors import listing, unknown
from graphs.factor import Factor
from graphs.potential import Potential

if TYPE_CHECKING:
    import pandas as pd

    from graphs.network import Network


@dataclass(frozen=True, eq=False, repr=False, init=False)
class Signature(CPD):
    """ψ(z, a) = p(z | other parents) ∏ₘ p(aₘ | z) / p(aₘ). It may exceed 1, and is not normalised over z.

    Parameters
    ----------
    prior
        The table p(z | other parents). It names the node and its states.
    links
        p(aₘ | z) for each attribute, shaped (states of z, states of aₘ); for two states, the second column
        alone will do. NaN is an unknown link, which means p(aₘ | z) = p(aₘ).
    attribute_priors
        p(aₘ) for some or all attributes. The others follow the network: they are what it believes of aₘ, given
        aₘ's parents among the attributes, while every classifier returns its base rate.
    fixed_links
        Whether learning leaves the links alone.
    """

    prior: Table
    links: Mapping[str, np.ndarray]
    attribute_priors: Mapping[str, np.ndarray]
    fixed_links: bool

    def __init__(
        self,
        prior: Table,
        links: Mapping[str, ArrayLike],
        attribute_priors: Mapping[str, ArrayLike] | None = None,
        fixed_links: bool = True,
    ) -> None:
        prior = _as_table(prior)
        clean = {name: _link(name, link, prior) for name, link in links.items()}
        priors = {}
        for name, given in (attribute_priors or {}).items():
            if name not in links:
                raise unknown(f"an attribute of {prior.node!r}", name, links)
            priors[name] = as_distributions(with_complement(given, 1), f"The prior of {name!r}")
        self._settle(attribute_priors=priors, fixed_links=fixed_links, **_shape(prior, clean))

    @property
    def normalised(self) -> bool:
        return False

    @property
    def missing(self) -> str | None:
        waiting = [name for name, link in self.links.items() if not link.size]
        if waiting:
            return f"links p(attribute | {self.node}) for {listing(waiting)}, with .with_links(...)"
        return self.prior.missing and f"its prior, {self.prior.missing}, with .with_prior(...)"

    def with_prior(self, prior: Table) -> Signature:
        """The same links under another table for the class, such as one with a parent."""
        prior = _as_table(prior)
        if prior.states != self.states:
            raise ValueError(f"The prior of {self.node!r} must have its states, {listing(self.states)}, in order.")
        return self.changed(**_shape(prior, self.links))

    def with_links(self, links: Mapping[str, ArrayLike]) -> Signature:
        """The signature with these links added or replaced."""
        clean = {name: _link(name, link, self.prior) for name, link in links.items()}
        return self.changed(**_shape(self.prior, {**self.links, **clean}))

    def check(self, network: Network) -> None:
        self.prior.check(network)
        for name, link in self.links.items():
            if network[name].holds_value:
                raise ValueError(f"{name!r} is not a discrete node, so it cannot be an attribute of {self.node!r}.")
            count = len(network[name].states)
            if (link.size and link.shape[1] != count) or len(self.attribute_priors.get(name, "." * count)) != count:
                raise ValueError(f"The link and the prior of {name!r} need a column for each of its {count} states.")

    def factors(self, network: Network) -> Iterable[Factor]:
        from graphs.resting import resting_beliefs

        yield from self.prior.factors(network)
        beliefs, correction = resting_beliefs(network, self)
        for name, link in self.links.items():
            yield from ratio_factors(self.node, name, link, *beliefs[name])
        if correction is not None:
            yield correction

    def renamed(self, names: Mapping[str, str]) -> Signature:
        links, priors = (
            {names.get(name, name): array for name, array in each.items()}
            for each in (self.links, self.attribute_priors)
        )
        return self.changed(attribute_priors=priors, **_shape(self.prior.renamed(names), links))

    def rewired(self, parents: tuple[str, ...], network: Network) -> Signature:
        """Dropping an attribute needs nothing new. A new parent is an attribute that waits for its links."""
        given = tuple(parent for parent in self.prior.parents if parent in parents)
        prior = self.prior if given == self.prior.parents else self.prior.rewired(given, network)
        links = {name: self.links.get(name, np.empty(0)) for name in parents if name not in given}
        priors = {name: probs for name, probs in self.attribute_priors.items() if name in links}
        return self.changed(attribute_priors=priors, **_shape(prior, links))

    def restricted(self, node: str, positions: Sequence[int], network: Network) -> Signature:
        if node in self.links:
            return super().restricted(node, positions, network)  # type: ignore[return-value]
        links = self.links
        if node == self.node:
            links = {name: frozen(link[positions]) if link.size else link for name, link in links.items()}
        return self.changed(**_shape(self.prior.restricted(node, positions, network), links))

    def extended(self, descriptions: Mapping[Hashable, Mapping[str, Any]], network: Network) -> Signature:
        """The signature with more classes, each as likely as the average class that it joins.

        A description gives each attribute a state, a probability (for two states) or a distribution; one that it
        leaves out is unknown. It may also give the class's place under the prior's parents.
        """
        if self.missing or self.prior.probs is None:
            raise ValueError(f"{self.node!r} cannot be extended yet: it needs {self.missing}.")
        probs, links = self.prior.probs, dict(self.links)
        share = probs.sum(-1) / (probs > 0).sum(-1).clip(min=1)
        for state, description in descriptions.items():
            if strange := [name for name in description if name not in network]:
                raise unknown(f"a node, but the description of {state!r} names it", strange[0], self.parents)
            for name, link in links.items():
                links[name] = np.vstack([link, _distribution(description.get(name), name, network)])
            place = share
            for axis, parent in enumerate(self.prior.parents):
                if parent in description:
                    chosen = _distribution(description[parent], parent, network)
                    place = np.moveaxis(np.moveaxis(place, axis, -1) * chosen, -1, axis)
            probs = np.concatenate([probs, place[..., None]], -1)
        states = (*self.states, *descriptions)
        if self.prior.complete:
            prior = Table(self.node, probs / probs.sum(-1, keepdims=True), self.prior.parents, states)
        else:
            prior = self.prior.rewired(self.prior.parents, network).changed(probs=probs, complete=False)
            prior = prior.changed(states=Table(self.node, states=states).states)
        return Signature(prior, links, self.attribute_priors, self.fixed_links)

    def softened(self, amount: float) -> Signature:
        links = {name: soften(link, amount) for name, link in self.links.items()}
        return self.changed(**_shape(self.prior.softened(amount) or self.prior, links))

    def tables(self, network: Network) -> dict[tuple[str, ...], np.ndarray | None]:
        free = {name: link for name, link in self.links.items() if not (self.fixed_links and link.size)}
        return self.prior.tables(network) | {(self.node, n): link if link.size else None for n, link in free.items()}

    def with_tables(self, tables: Mapping[tuple[str, ...], np.ndarray]) -> Signature:
        links = {scope[-1]: probs for scope, probs in tables.items() if scope[-1] != self.node}
        return self.with_prior(self.prior.with_tables(tables)).with_links(links)

    def to_frame(self, network: Network | None = None) -> pd.DataFrame:
        """The links, a row for each class: p(second state) for a binary attribute, else a column for each state."""
        import pandas as pd

        columns = {}
        for name, link in self.links.items():
            if link.size and link.shape[1] == 2:
                columns[name] = link[:, 1]
            elif link.size:
                states = network.states(name) if network else range(link.shape[1])
                columns.update({f"{name}: {state}": each for state, each in zip(states, link.T, strict=True)})
        return pd.DataFrame(columns, index=pd.Index(self.states, name=self.node))

    def _repr_html_(self) -> str:
        return self.to_frame().to_html(max_rows=60, max_cols=30)


def ratio_factors(
    node: str, attribute: str, link: np.ndarray, given: tuple[str, ...], belief: np.ndarray
) -> list[Factor]:
    """p(a | z) / p(a | given), where ``belief`` is shaped (*states of each given attribute, states of a).

    What an unknown link says is the belief itself, so its ratio is 1. The same goes for a state that the belief
    rules out: nothing that reads the input has ever seen it.
    """
    link = link.T
    possible = belief > 0
    inverse = 1 / np.where(possible, belief, np.inf)
    if possible.all() and not np.isnan(link).any():
        if not given:
            return [Factor((attribute, node), Potential.of(link * inverse[:, None]))]
        divisor = Factor((attribute, *given), Potential.of(np.moveaxis(inverse, -1, 0)))
        return [Factor((attribute, node), Potential.of(link)), divisor]  # apart, so that a 0/1 link stays one
    ratio = link * inverse[..., None] + (link * ~possible[..., None]).sum(-2, keepdims=True)
    ratio = np.moveaxis(np.where(np.isnan(ratio), 1.0, ratio), -2, 0)
    return [Factor((attribute, *given, node), Potential.of(ratio))]


def _shape(prior: Any, links: Mapping[str, np.ndarray]) -> dict[str, Any]:
    """The attributes that follow from the prior and the links."""
    parents = (*prior.parents, *links)
    return {"prior": prior, "links": links, "node": prior.node, "states": prior.states, "parents": parents}


def _as_table(prior: Any) -> Table:
    if not isinstance(prior, Table) and not hasattr(prior, "variable_card"):
        raise ValueError(f"A signature's prior is a graphs.Table for the class node; got {prior!r:.80}.")
    return prior if isinstance(prior, Table) else Table.from_pgmpy(prior)


def _link(name: str, values: ArrayLike, prior: Table) -> np.ndarray:
    if hasattr(values, "keys"):  # labelled by class: a dict, a Series, or a DataFrame's rows
        values = np.transpose(by_name(getattr(values, "T", values), prior.states, f"The link of {name!r}"))
    link = with_complement(values, 2)
    if link.ndim != 2 or len(link) != len(prior.states):
        raise ValueError(f"The link of {name!r} needs a row for each of {len(prior.states)} states of {prior.node!r}.")
    known = ~np.isnan(link).any(1)
    link[~known] = np.nan
    if known.any():
        link[known] = as_distributions(link[known], f"The link of {name!r}")
    return frozen(link)


def _distribution(value: Any, node: str, network: Network) -> np.ndarray:
    """One entry of a description, as probabilities over the node's states."""
    states = network.states(node)
    if value is None or np.ndim(value):
        return np.full(len(states), np.nan) if value is None else np.asarray(value, dtype=float)
    if value in states:
        return np.eye(len(states))[states.index(value)]
    if isinstance(value, float) and (len(states) == 2 or np.isnan(value)):
        return np.array([1 - value] + [value] * (len(states) - 1))
    raise unknown(f"a state of {node!r}", value, states)
