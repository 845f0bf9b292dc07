"""Variants of Figure 2: functions from a network to a network, written with the public edits of ``graphs``.

One that needs the table or the training rows takes the :class:`zsl.Task` as a second argument.
"""

from .calibration import calibrated, floored, gate, tempered
from .continuous import continuous, eszsl, exemplars
from .coupling import coupled, fused
from .dependence import dependent, exclusive, grouped, tree
from .hierarchy import hierarchy
from .links import noisy, soft
from .names import VARIANTS, named_variant
from .questions import interview

__all__ = [
    "VARIANTS",
    "calibrated",
    "continuous",
    "coupled",
    "dependent",
    "eszsl",
    "exclusive",
    "exemplars",
    "floored",
    "fused",
    "gate",
    "grouped",
    "hierarchy",
    "interview",
    "named_variant",
    "noisy",
    "soft",
    "tempered",
    "tree",
]
