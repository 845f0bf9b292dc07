"""Ready-made classifiers for the networks: the usual ones by name, and the 2009 paper's two."""

from __future__ import annotations

from collections.abc import Callable

from sklearn.base import BaseEstimator
from sklearn.ensemble import RandomForestClassifier
from sklearn.naive_bayes import GaussianNB
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from .balancing import Balanced
from .logistic import Logistic
from .svm import CalibratedSVM
from .svm.kernel import Widths


def svm(blocks: Widths = None, seed: int = 0) -> BaseEstimator:
    return CalibratedSVM(blocks=blocks, balanced=True, random_state=seed)


def logistic(blocks: Widths = None, seed: int = 0) -> BaseEstimator:
    return Balanced(Logistic(blocks, random_state=seed))


def naive_bayes(blocks: Widths = None, seed: int = 0) -> BaseEstimator:
    return make_pipeline(StandardScaler(), Balanced(GaussianNB(var_smoothing=1e-4)))


def forest(blocks: Widths = None, seed: int = 0) -> BaseEstimator:
    return Balanced(RandomForestClassifier(min_samples_leaf=2, n_jobs=-1, random_state=seed))


def paper_svm(blocks: Widths = None, seed: int = 0) -> BaseEstimator:
    """Lampert et al.'s DAP: χ² on the features as stored, γ = 5 / median, C = 10, Platt scaling on a tenth."""
    return CalibratedSVM("chi2", blocks, C=10, loss="hinge", gamma_scale=5, holdout=0.1, random_state=seed)


def paper_logistic(blocks: Widths = None, seed: int = 0) -> BaseEstimator:
    """Lampert et al.'s IAP: linear on the concatenated blocks as stored, C by five-fold cross-validation."""
    return Logistic(normalize=False, folds=5, random_state=seed)


CLASSIFIERS: dict[str, Callable[..., BaseEstimator]] = {
    "svm": svm,
    "logistic": logistic,
    "naive-bayes": naive_bayes,
    "forest": forest,
}
