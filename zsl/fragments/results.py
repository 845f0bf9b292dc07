"""What the one-shot experiment measured: plain records, and their tables."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np

from zsl.table.names import suggestion

if TYPE_CHECKING:
    import pandas as pd

ROC_POINTS = np.linspace(0, 1, 101)  # the false-alarm rates at which ROC curves are kept
STATED_RATES = (0.05, 0.1, 0.2)  # those at which hit rates are compared


def margin(members: np.ndarray, others: np.ndarray) -> float:
    """2 (AUC − ½), from the scores of class and non-class images."""
    return float(np.sign(members[:, None] - others).mean())


def roc(members: np.ndarray, others: np.ndarray) -> np.ndarray:
    """The hit rate at each of ``ROC_POINTS``. Tied scores give a sloping stretch, as a coin would break them."""
    levels = np.unique(np.concatenate([members, others]))[::-1]
    alarms, hits = (np.r_[0, 1 - np.searchsorted(np.sort(each), levels) / len(each)] for each in (others, members))
    return np.interp(ROC_POINTS + 1e-12, alarms, hits)  # just past a vertical step, so at its top


def mean_and_error(values: Sequence[float] | np.ndarray) -> tuple[float, float]:
    """The mean over classes, and its standard error."""
    return float(np.mean(values)), float(np.std(values, ddof=1) / np.sqrt(len(values)))


@dataclass(frozen=True, eq=False)
class Outcome:
    """One method on one novel class, averaged over the trials."""

    margin: float  # against non-class images
    margin_other_classes: float  # against images of the other classes
    hit_rate: float  # at the threshold T for 5% false alarms
    false_alarm_rate: float  # what that T gave on the test images
    weak: float  # the share of trials whose matches were called weak
    roc: np.ndarray  # the hit rate at each of ROC_POINTS

    @property
    def accuracy(self) -> float:
        """The mean of the accuracies on class and on non-class images, at T."""
        return (self.hit_rate + 1 - self.false_alarm_rate) / 2

    def hit_rate_at(self, false_alarms: float) -> float:
        return float(np.interp(false_alarms, ROC_POINTS, self.roc))


@dataclass(frozen=True, eq=False)
class MethodResult:
    method: str
    maps: str
    seconds: float  # with the feature maps and the bank, which methods share
    classes: dict[str, Outcome]

    @property
    def margins(self) -> np.ndarray:
        return np.array([each.margin for each in self.classes.values()])


@dataclass(frozen=True, eq=False, repr=False)
class OneShotResult:
    """The methods that were asked for, and the reference that they are compared with."""

    methods: tuple[MethodResult, ...]
    reference: MethodResult
    familiar: int
    trials: int
    seed: int

    def __getitem__(self, method: str) -> MethodResult:
        known = {each.method: each for each in (*self.methods, self.reference)}
        if method not in known:
            raise ValueError(f"the experiment did not run {method!r}{suggestion(method, known)}")
        return known[method]

    def per_class(self, method: str) -> pd.DataFrame:
        """A row for each class. A ``gain`` is the method's figure less the reference's."""
        import pandas as pd

        rows = {}
        for name, own in self[method].classes.items():
            other = self.reference.classes[name]
            rows[name] = {
                "margin": own.margin,
                "margin_gain": own.margin - other.margin,
                **{
                    f"hit_rate_gain_at_{rate}": own.hit_rate_at(rate) - other.hit_rate_at(rate) for rate in STATED_RATES
                },
                "margin_other_classes": own.margin_other_classes,
                "accuracy": own.accuracy,
                "hit_rate": own.hit_rate,
                "false_alarm_rate": own.false_alarm_rate,
                "weak": own.weak,
            }
        return pd.DataFrame.from_dict(rows, orient="index").rename_axis("class")

    def records(self) -> list[dict[str, Any]]:
        """For JSON: each method's means over classes, their standard errors (``_se``), and its per-class figures."""
        records = []
        for each in self.methods:
            frame = self.per_class(each.method)
            record: dict[str, Any] = {"method": each.method, "maps": each.maps, "seconds": each.seconds}
            for column in frame:
                record[column], record[f"{column}_se"] = mean_and_error(frame[column].to_numpy())
            settings = {"familiar": self.familiar, "trials": self.trials, "seed": self.seed}
            records.append(record | settings | {"per_class": frame.to_dict("index")})
        return records

    def summary(self) -> pd.DataFrame:
        """A row for each method, as text: means over classes ± their standard errors."""
        import pandas as pd

        headings = {
            "margin": "margin",
            "margin_gain": "margin gain",
            **{f"hit_rate_gain_at_{rate}": f"hit gain at {rate:.0%}" for rate in STATED_RATES},
            "margin_other_classes": "vs other classes",
        }
        rows = {
            record["method"]: {
                heading: f"{record[key]:{'+' * ('gain' in key)}.3f} ± {record[f'{key}_se']:.3f}"
                for key, heading in headings.items()
            }
            for record in self.records()
        }
        return pd.DataFrame.from_dict(rows, orient="index")

    def as_text(self, by_class: bool = False) -> str:
        """The summary under a line that says what was run, perhaps after each method's table of classes."""
        tables = [
            f"{each.method}\n{self.per_class(each.method).round(3).to_string()}" for each in self.methods if by_class
        ]
        heading = (
            f"{len(self.reference.classes)} novel classes, {self.familiar} familiar for each, {self.trials} trial(s). "
            f"Means ± standard errors over classes; gains are over {self.reference.method}."
        )
        return "\n\n".join([*tables, heading, self.summary().to_string()])

    def __repr__(self) -> str:
        return self.as_text()
