"""One-shot accuracy on Caltech-101: every method, on the classes that settings were chosen on and on the others.

Usage: python benchmarks/one_shot.py [BACKBONE]
"""

import sys

import numpy as np
from caltech import all_data, tuning_data
from timing import show

import zsl
from zsl.fragments import METHODS, Gradients, OneShotResult, Tokens
from zsl.fragments.frame import Frame, Mapped
from zsl.fragments.results import mean_and_error


def by_half(result: OneShotResult) -> list[dict[str, object]]:
    rows, tuned = [], list(tuning_data()[0])
    for each in result.methods:
        table = result.per_class(each.method)
        other = table.drop(tuned)
        columns = {
            "margin": table["margin"],
            "tuning half": table["margin"][tuned],
            "other half": other["margin"],
            "gain": table["margin_gain"],
            "gain, other half": other["margin_gain"],
            "cross less this": result["cross"].margins - each.margins,
            "hit gain at 10%": table["hit_rate_gain_at_0.1"],
            "vs other classes": table["margin_other_classes"],
            "false alarms at T": table["false_alarm_rate"],
        }
        rows.append(
            {"method": each.method} | {k: "{:.3f} ± {:.3f}".format(*mean_and_error(v)) for k, v in columns.items()}
        )
    return rows


def many_classes(classes: dict[str, Mapped], background: Mapped) -> dict[str, object]:
    """The tuning half is familiar; each other class is learned from one image, and they compete among themselves."""
    familiar = tuning_data()[0]
    bank = zsl.FragmentBank(background.frame.maps).fit({name: classes[name][:30] for name in familiar}, background[::2])
    novel = {name: images for name, images in classes.items() if name not in familiar}
    test = Mapped(background.frame, np.concatenate([images.values[-15:] for images in novel.values()]))
    row: dict[str, object] = {"classes": len(novel)}
    for count in (1, 5):
        known = zsl.Recognizer(bank.learn(images[:count], name) for name, images in novel.items())
        row[f"accuracy from {count}"] = np.mean(np.repeat(list(novel), 15) == known.predict(test, false_alarms=None))
        row[f"clutter rejected, {count}"] = known.predict(background[1::2]).count(None) / len(background[1::2])
    return row


def main(classes: dict[str, Mapped], background: Mapped) -> None:
    maps = background.frame.maps
    methods = [name for name, method in METHODS.items() if not method.plain]
    show(f"On {maps}", by_half(zsl.one_shot_experiment(classes, background, methods, maps=maps)))
    few = zsl.one_shot_experiment(classes, background, "cross", maps=maps, familiar=10)
    show("With ten familiar classes", by_half(few))
    show("Many novel classes at once", [many_classes(classes, background)])


if __name__ == "__main__":
    frame, (files, others) = Frame(Tokens(sys.argv[1]) if sys.argv[1:] else Gradients()), all_data()
    main({name: frame.read(images) for name, images in files.items()}, frame.read(others))
    if not sys.argv[1:]:
        slides = ["cross", *(name for name, method in METHODS.items() if method.plain)]
        show("The slides' methods, on grey pixels", by_half(zsl.one_shot_experiment(files, others, slides)))
