"""Conditional distributions. Each turns into a few small factors, which is all that an engine sees."""

from graphs.cpds.base import CPD, Input
from graphs.cpds.classifier import Classifier, Computed
from graphs.cpds.intervention import Intervention
from graphs.cpds.mixture import Mixture
from graphs.cpds.predictors import Precomputed
from graphs.cpds.sensor import Sensor
from graphs.cpds.signature import Signature
from graphs.cpds.table import Table

__all__ = [
    "CPD",
    "Classifier",
    "Computed",
    "Input",
    "Intervention",
    "Mixture",
    "Precomputed",
    "Sensor",
    "Signature",
    "Table",
]
