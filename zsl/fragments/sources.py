"""Gathering the classes' images and the non-class images, from folders or from memory."""

from __future__ import annotations

import os
from collections.abc import Mapping
from pathlib import Path
from typing import TypeAlias

import numpy as np

from zsl.fragments.frame import Frame, Images, Mapped, as_images
from zsl.images import ImageLike, class_folders
from zsl.table.names import suggestion

Classes: TypeAlias = str | os.PathLike[str] | Mapping[str, Images]
Listed: TypeAlias = list[ImageLike] | Mapped


def list_classes(
    classes: Classes, background: Images, least: int, least_background: int
) -> tuple[dict[str, Listed], Listed]:
    """Each class's images and the non-class images, counted but not yet read.

    The background may be named as one of the classes, or be a folder among theirs; it is then no class itself.
    """
    given: dict[str, Images]
    if isinstance(classes, str | os.PathLike):
        given = {name: Path(classes, name) for name in class_folders(classes)}
    elif isinstance(classes, Mapping):
        given = {str(name): images for name, images in classes.items()}
    else:
        raise ValueError("classes must be a folder with a subfolder for each class, or a mapping from names to images")
    if isinstance(background, str | os.PathLike):
        background = _take_background(given, background)
    if not given:
        raise ValueError("there are no classes besides the background")
    listed = {name: _at_least(least, images, f"the class {name!r}") for name, images in given.items()}
    return listed, _at_least(least_background, background, "the background")


def read_classes(frame: Frame, classes: dict[str, Listed], background: Listed) -> tuple[dict[str, Mapped], Mapped]:
    """The same images as feature maps."""
    groups = [*classes.values(), background]
    if any(isinstance(group, Mapped) for group in groups):
        mapped = [frame.read(group) for group in groups]
    else:
        whole = frame.read([image for group in groups if isinstance(group, list) for image in group])
        ends = np.cumsum([len(group) for group in groups])
        mapped = [whole[end - len(group) : end] for end, group in zip(ends, groups, strict=True)]
    return dict(zip(classes, mapped, strict=False)), mapped[-1]


def _take_background(classes: dict[str, Images], background: str | os.PathLike[str]) -> Images:
    if os.fspath(background).rstrip("/\\") in classes:
        return classes.pop(os.fspath(background).rstrip("/\\"))
    if not Path(background).is_dir():
        meant = suggestion(Path(background).name, classes)
        raise ValueError(f"the background {os.fspath(background)!r} is neither a folder nor one of the classes{meant}")
    for name, images in list(classes.items()):
        if isinstance(images, str | os.PathLike) and Path(images).resolve() == Path(background).resolve():
            del classes[name]
    return background


def _at_least(count: int, images: Images, what: str) -> Listed:
    empty = isinstance(images, list | tuple) and not images
    listed = [] if empty else images if isinstance(images, Mapped) else as_images(images)
    if len(listed) < count:
        where = f" in {images}" if isinstance(images, str | os.PathLike) else ""
        raise ValueError(f"{what} has {len(listed)} image(s){where}, and needs at least {count}")
    return listed
