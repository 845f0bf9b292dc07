"""The names of a CPD's parents' states, for showing it on its own.

A CPD knows only its own states, and may be shared by many networks. So the names from the network that it last
joined are kept beside it, where they affect nothing but labels.
"""

from __future__ import annotations

from typing import TYPE_CHECKING
from weakref import WeakKeyDictionary

from graphs.cpds.base import CPD, States

if TYPE_CHECKING:
    from graphs.network import Network

_last_joined: WeakKeyDictionary[CPD, dict[str, States]] = WeakKeyDictionary()


def remember_parent_states(cpd: CPD, network: Network) -> None:
    _last_joined[cpd] = {parent: network.states(parent) for parent in cpd.parents}


def parent_states(cpd: CPD, parent: str, network: Network | None) -> States:
    """Empty if the CPD has never been in a network."""
    return network.states(parent) if network else _last_joined.get(cpd, {}).get(parent, ())
