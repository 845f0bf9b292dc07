"""Every variant and baseline on Animals with Attributes, as Markdown tables. Add a folder to keep finished runs in.

python benchmarks/variants.py table         # all of them on the standard split, tested against dap
python benchmarks/variants.py folds         # auto and eszsl on the paper's five folds
python benchmarks/variants.py generalized   # all classes compete, with and without the gate
python benchmarks/variants.py gated-folds   # the same for auto on the five folds
python benchmarks/variants.py time          # auto against dap-2009, each alone, with peak memory
"""

import json
import os
import subprocess
import sys
import warnings

import pandas as pd
from timing import DATA

import zsl
from zsl.demo import letters
from zsl.evaluation import summary_table

AWA = DATA / "awa"
ZERO_SHOT = [
    *("dap", "iap", "chance", "eszsl", "auto"),
    *("dap+soft", "iap+soft", "dap+noisy", "dap+hierarchy", "iap+coupled", "dap+fused", "dap+tree", "iap+tree"),
    *("iap+continuous", "iap+exemplars", "dap+floor=0.05", "dap+calibrated", "dap+soft+fused+calibrated"),
]
AIDED = [
    *("dap+calibrated+transductive", "auto-transductive"),
    *(f"{base}+{count}-shot" for base in ("nearest", "dap", "auto") for count in (1, 10)),
    *(f"auto+{count}-{kind}" for kind in ("questions", "random-questions") for count in (1, 3, 5, 10)),
    "supervised",
]
GROUPED = {"iap+groups": f"iap+groups={AWA / 'extra' / 'attribute-groups.txt'}"}
UNGATED = ["dap+no-gate", "iap+no-gate", "auto+no-gate"]


def markdown(frame):
    rows = [[frame.index.name or "", *frame.columns], ["---", *["---:"] * frame.shape[1]]]
    rows += [[f"`{name}`", *cells] for name, *cells in frame.itertuples()]
    print("\n" + "\n".join(f"| {' | '.join(map(str, row))} |" for row in rows), flush=True)


def percent(shares):
    return (100 * shares).round(1)


def table(**options):
    results = zsl.evaluate(
        AWA, {name: name for name in ZERO_SHOT} | GROUPED | {name: name for name in AIDED}, **options
    )
    scores, tests = summary_table(results), zsl.compare(results)
    shown = percent(scores[["accuracy", "top_3"]]).join(scores[["log_loss", "calibration_error"]].round(3))
    gains = tests.apply(
        lambda row: "{:+.1f} ({:+.1f} to {:+.1f})".format(*100 * row[["difference", "low", "high"]]), axis=1
    )
    markdown(shown.assign(**{"against dap": gains, "also uses": scores["uses"]}).fillna(""))
    print(*{f"\nauto chose {run.chosen}" for run in results if run.chosen})
    # No attributes of the animals exclude each other, so that variant is shown on rendered letters.
    results = zsl.evaluate(letters(noise=0.4), ["dap", "dap+exclusive", "iap", "iap+exclusive"], **options)
    markdown(percent(summary_table(results)[["accuracy"]]).rename_axis("on letters"))


def folds(**options):
    _by_fold(zsl.evaluate(AWA, ["eszsl", "auto", "auto-transductive"], folds=5, **options), "accuracy")


def generalized(**options):
    scores = summary_table(zsl.evaluate(AWA, [*UNGATED, "dap", "iap", "auto"], generalized=True, **options))
    markdown(percent(scores[["seen", "unseen", "harmonic", "seen_unseen_area"]]))


def gated_folds(**options):
    _by_fold(zsl.evaluate(AWA, "auto", folds=5, generalized=True, **options), "harmonic")


def time(**_):
    found = {}
    for method in ("dap-2009", "auto"):
        command = [sys.executable, "-c", "from zsl.cli import main; main()", "evaluate", AWA, "-m", method, "--json"]
        with subprocess.Popen(command, stdout=subprocess.PIPE) as process:
            (run,) = json.load(process.stdout)
            peak = os.wait4(process.pid, 0)[2].ru_maxrss * 1024e-9
        found[method] = {"accuracy": 100 * run["accuracy"], "seconds": run["seconds"], "peak GB": peak}
    markdown(pd.DataFrame(found).T.round(1))


def _by_fold(results, score):
    scores = pd.DataFrame({"method": run.label, "fold": run.split.name} | run.scores() for run in results)
    each = scores.pivot(index="method", columns="fold", values=score)
    errors = scores.groupby("method")["calibration_error"].mean().round(3)
    markdown(percent(each.assign(mean=each.mean(axis=1))).join(errors))
    if len(each) > 1:
        print(f"\n{zsl.compare(results).round(4)}")


if __name__ == "__main__":
    warnings.simplefilter("ignore", zsl.Note)
    sections = {each.__name__.replace("_", "-"): each for each in (table, folds, generalized, gated_folds, time)}
    with zsl.show_progress():
        sections[sys.argv[1] if sys.argv[1:] else "table"](resume=sys.argv[2] if sys.argv[2:] else None)
