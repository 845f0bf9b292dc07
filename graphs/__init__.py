"""Bayesian networks that are evaluated over batches of rows, and that can be edited, queried and drawn."""

from graphs.cpds import (
    CPD,
    Classifier,
    Computed,
    Input,
    Intervention,
    Mixture,
    Precomputed,
    Sensor,
    Signature,
    Table,
)
from graphs.engines import ENGINES, Answer, Engine, Enumeration, Exact, Plan, Problem
from graphs.errors import ImpossibleEvidence, MissingParameters, NotConverged, Refusal, TooLarge
from graphs.factor import Factor
from graphs.learning import em
from graphs.network import Network
from graphs.potential import Potential
from graphs.results import Assignments, Marginals, Posterior, Scores

__all__ = [
    "CPD",
    "ENGINES",
    "Answer",
    "Assignments",
    "Classifier",
    "Computed",
    "Engine",
    "Enumeration",
    "Exact",
    "Factor",
    "ImpossibleEvidence",
    "Input",
    "Intervention",
    "Marginals",
    "MissingParameters",
    "Mixture",
    "Network",
    "NotConverged",
    "Plan",
    "Posterior",
    "Potential",
    "Precomputed",
    "Problem",
    "Refusal",
    "Scores",
    "Sensor",
    "Signature",
    "Table",
    "TooLarge",
    "em",
]
