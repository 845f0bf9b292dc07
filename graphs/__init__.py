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
from graphs.difference import Difference
from graphs.engines import ENGINES, Answer, Engine, Enumeration, Exact, Importance, Loopy, MeanField, Plan, Problem
from graphs.errors import ImpossibleEvidence, MissingParameters, NotConverged, Refusal, TooLarge
from graphs.explanation import Explanation
from graphs.factor import Factor
from graphs.learning import em
from graphs.network import Network
from graphs.potential import Potential
from graphs.questions import Questions
from graphs.results import Assignments, Marginals, Posterior, Scores
from graphs.storage import load, save

__all__ = [
    "CPD",
    "ENGINES",
    "Answer",
    "Assignments",
    "Classifier",
    "Computed",
    "Difference",
    "Engine",
    "Enumeration",
    "Exact",
    "Explanation",
    "Factor",
    "Importance",
    "ImpossibleEvidence",
    "Input",
    "Intervention",
    "Loopy",
    "Marginals",
    "MeanField",
    "MissingParameters",
    "Mixture",
    "Network",
    "NotConverged",
    "Plan",
    "Posterior",
    "Potential",
    "Precomputed",
    "Problem",
    "Questions",
    "Refusal",
    "Scores",
    "Sensor",
    "Signature",
    "Table",
    "TooLarge",
    "em",
    "load",
    "save",
]
