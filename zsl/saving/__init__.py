"""One versioned file for any model of this package. The format is that of :mod:`graphs.storage`."""

from zsl.saving.files import load, save

__all__ = ["load", "save"]
