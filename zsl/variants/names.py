"""Variants by name: ``noisy+calibrated``, ``tempered=0.1``, ``idea.py:my_edit``."""

from __future__ import annotations

import re
import runpy
from collections.abc import Callable, Collection
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

from graphs import Network
from graphs.errors import unknown

from .calibration import calibrated, floored, gate, tempered
from .continuous import continuous, eszsl, exemplars
from .coupling import coupled, fused
from .dependence import dependent, exclusive, grouped, tree
from .files import read_arrows, read_groups, read_levels
from .hierarchy import hierarchy
from .links import noisy, soft

Edit = Callable[..., Network]
IN_FILE = re.compile(r"(.+?\.py):(\w+)")


@dataclass(frozen=True)
class Named:
    """An edit; and for ``name=value``, the keyword that takes the value and the function that reads it."""

    edit: Edit
    keyword: str | None = None
    read: Callable[[str], Any] = float
    needs_value: bool = False


VARIANTS: dict[str, Named] = {
    "soft": Named(soft),
    "noisy": Named(noisy),
    "tree": Named(tree),
    "groups": Named(grouped, "groups", read_groups),
    "dag": Named(dependent, "dag", read_arrows, needs_value=True),
    "exclusive": Named(exclusive, "groups", read_groups),
    "hierarchy": Named(hierarchy, "levels", read_levels),
    "coupled": Named(coupled, "slip"),
    "fused": Named(fused),
    "continuous": Named(continuous),
    "exemplars": Named(exemplars),
    "eszsl": Named(eszsl, "ridge"),
    "floor": Named(floored, "floor", needs_value=True),
    "tempered": Named(tempered, "weight", needs_value=True),
    "calibrated": Named(calibrated),
    "gate": Named(gate),
}


def named_variant(name: str) -> list[Edit]:
    """The edits that a name stands for, in order."""
    return [_edit(step) for step in steps_of(name)]


def steps_of(name: str, also: Collection[str] = ()) -> list[str]:
    """The parts between the plus signs, of which a file's path may hold some. ``also`` are other known parts."""
    steps, rest = [], name.strip()
    while True:
        step = rest.partition("+")[0]
        if step.strip().partition("=")[0] not in (*VARIANTS, *also) and (in_file := IN_FILE.match(rest)):
            step = in_file[0] if Path(in_file[1]).expanduser().exists() else step
        steps.append(step.strip())
        if len(step) == len(rest):
            return steps
        rest = rest[len(step) + 1 :]


def _edit(step: str) -> Edit:
    name, has_value, text = step.partition("=")
    if name not in VARIANTS:
        if in_file := IN_FILE.fullmatch(step):
            return _function(Path(in_file[1]).expanduser(), in_file[2])
        if name.endswith(".py"):
            raise ValueError(f"Name the function too, as in {name}:my_edit.")
        raise unknown("a variant", name, VARIANTS)
    named = VARIANTS[name]
    if not has_value and not named.needs_value:
        return named.edit
    if named.keyword is None:
        raise ValueError(f"The variant {name!r} takes no value; leave out ={text}.")
    if not text or (named.read is float and not re.fullmatch(r"(\d+\.?\d*|\.\d+)(e-?\d+)?", text, re.IGNORECASE)):
        example = "0.1" if named.read is float else "FILE"
        raise ValueError(f"The variant {name!r} needs its {named.keyword}, as in {name}={example}; got {step!r}.")
    return partial(named.edit, **{named.keyword: named.read(text)})


def _function(path: Path, function: str) -> Edit:
    if not path.is_file():
        raise ValueError(f"There is no file {path} to take {function!r} from.")
    defined = {name: each for name, each in runpy.run_path(str(path)).items() if callable(each)}
    if function not in defined:
        raise unknown(f"a function of {path}", function, defined)
    return defined[function]
