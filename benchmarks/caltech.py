"""Caltech-101 for the one-shot benchmarks, and the half of it that settings were chosen on."""

from pathlib import Path

from timing import DATA

from zsl.images import class_folders

FOLDER = DATA / "caltech101"
BACKGROUND = "BACKGROUND_Google"


def all_data() -> tuple[dict[str, list[Path]], list[Path]]:
    classes = class_folders(FOLDER)
    background = classes.pop(BACKGROUND)
    return classes, background


def tuning_data() -> tuple[dict[str, list[Path]], list[Path]]:
    """Every second class, and the non-class images that the experiment never tests on."""
    classes, background = all_data()
    return {name: classes[name][:40] for name in sorted(classes)[::2]}, background[::2]
