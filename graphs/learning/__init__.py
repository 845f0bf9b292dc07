"""Learning the CPDs that an edit left without parameters, and no others."""

from graphs.learning.fitting import fit
from graphs.learning.tables import Step, em

__all__ = ["Step", "em", "fit"]
