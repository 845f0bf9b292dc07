"""L2 logistic regression for many outputs and folds at once."""

from .classifier import Logistic

__all__ = ["Logistic"]
