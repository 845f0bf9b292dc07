"""One-shot learning by cross-generalization (Bart and Ullman, 2005): classes as networks of image fragments."""

from zsl.fragments.bank import FragmentBank
from zsl.fragments.baselines import StandAlone
from zsl.fragments.borrowing import Borrowing
from zsl.fragments.classes import Donor, FragmentClass, Recognizer
from zsl.fragments.experiment import one_shot_experiment
from zsl.fragments.maps import FeatureMap, Gradients, Grey, Tokens
from zsl.fragments.matching import Fragments, match
from zsl.fragments.methods import METHODS, Episode, Method
from zsl.fragments.results import OneShotResult
from zsl.fragments.samples import emblems

__all__ = [
    "METHODS",
    "Borrowing",
    "Donor",
    "Episode",
    "FeatureMap",
    "FragmentBank",
    "FragmentClass",
    "Fragments",
    "Gradients",
    "Grey",
    "Method",
    "OneShotResult",
    "Recognizer",
    "StandAlone",
    "Tokens",
    "emblems",
    "match",
    "one_shot_experiment",
]
