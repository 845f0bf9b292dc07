"""One versioned file for a network or a model. It holds JSON and arrays, so loading it runs no code from it."""

from graphs.storage.archive import MAX_BYTES, VERSION
from graphs.storage.catalogue import NETWORKS, Catalogue, Entry
from graphs.storage.files import load, save
from graphs.storage.trust import Trusted

__all__ = ["MAX_BYTES", "NETWORKS", "VERSION", "Catalogue", "Entry", "Trusted", "load", "save"]
