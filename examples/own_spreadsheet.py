"""From two spreadsheets to predictions for machine faults that have never been recorded.

One spreadsheet describes each fault, and the other holds labelled sensor readings. Both are made up here; put your
own files in their place. The same without Python:

    zsl fit readings.csv --attributes faults.csv --label fault -o pump.zsl
    zsl predict pump.zsl today.csv
    zsl explain pump.zsl today.csv --row 1
"""

import io
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd

import zsl

FAULTS = """\
fault,runs hot,vibrates,low flow,high current,noisy
healthy,no,no,no,no,no
worn bearing,yes,yes,no,no,yes
imbalance,no,yes,no,no,no
blocked inlet,no,no,yes,no,yes
blocked outlet,yes,no,yes,no,no
overload,yes,no,no,yes,no
misalignment,no,yes,no,yes,no
rubbing impeller,no,no,no,yes,yes
leak,no,no,yes,no,no
thick fluid,no,no,yes,yes,no
cavitation,no,yes,yes,no,yes
dry running,yes,no,yes,no,yes
"""
NEVER_RECORDED = ["cavitation", "dry running"]
SENSORS = {"temperature": (60, 15), "vibration": (2, 3), "flow": (120, -40), "current": (11, 4), "sound": (70, 12)}


def readings(faults, rng):
    """Each symptom moves one sensor from its usual level, and every sensor is noisy."""
    symptoms = (pd.read_csv(io.StringIO(FAULTS), index_col=0) == "yes").loc[faults].to_numpy()
    usual, change = np.array(list(SENSORS.values())).T
    return pd.DataFrame(usual + change * rng.normal(symptoms, 0.2), columns=list(SENSORS)).round(2)


with tempfile.TemporaryDirectory() as scratch:
    folder, rng = Path(scratch), np.random.default_rng(0)
    (folder / "faults.csv").write_text(FAULTS, encoding="utf-8")
    recorded = np.repeat([line.split(",")[0] for line in FAULTS.splitlines()[1:-2]], 30)
    readings(recorded, rng).assign(fault=recorded).to_csv(folder / "readings.csv", index=False)
    today = [*NEVER_RECORDED, "healthy", "overload"]
    readings(today, rng).to_csv(folder / "today.csv", index=False)

    # The table's classes that have no readings are the unseen ones.
    dataset = zsl.load_dataset(folder / "readings.csv", attributes=folder / "faults.csv", label="fault")
    zsl.save(zsl.fit(dataset), folder / "pump.zsl")

    model = zsl.load(folder / "pump.zsl")
    print(f"Estimated accuracy on unseen faults, when all compete: {model.estimate.unseen:.0%}\n")
    answers = {"predicted": model.predict(folder / "today.csv"), "p": model.predict_proba(folder / "today.csv").max(1)}
    print(pd.DataFrame({"truth": today, **answers}).round(2))

    why = model.explain(folder / "today.csv", row=0)
    print(f"\nWhy {why.state} rather than {why.against}:")
    for reason in why.strongest(3):
        print(f"  {reason.log_odds:+.2f}  {reason.phrase}")

    # A new fault needs a description and nothing else.
    seizure = {"runs hot": "yes", "vibrates": "yes", "low flow": "yes", "high current": "yes", "noisy": "yes"}
    wider = model.with_classes({"seizure": seizure})
    alarming = pd.DataFrame([{"temperature": 76, "vibration": 5.1, "flow": 78, "current": 15.2, "sound": 83}])
    print("\nAn alarming reading, once seizure is described:", *wider.predict(alarming))
