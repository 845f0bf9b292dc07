"""Test a structural idea against stock DAP: should detectors of rare attributes be believed less?"""

import graphs
import zsl
from zsl.demo import letters
from zsl.evaluation import summary_table


def doubt_rare_attributes(network, task):
    """Put a noise node between each rare attribute and its detector. No SVM is trained again."""
    rare = [name for name, rate in task.base_rates().items() if rate < 0.1 and name in network["z"].links]
    detected = network.rename({name: f"{name}?" for name in rare})
    doubts = [graphs.Table(name, [[0.8, 0.2], [0.2, 0.8]], parents=f"{name}?") for name in rare]
    return detected.edit(add=doubts, replace=[network["z"]])


results = zsl.evaluate(letters(per_class=15, noise=0.4), ["dap", doubt_rare_attributes], folds=5)
print(summary_table(results)[["accuracy", "log_loss"]].round(3), end="\n\n")
print(zsl.compare(results).round(3))  # the unit is the unseen class: n = 80 letters, each held out once
