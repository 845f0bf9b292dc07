"""What a picture says with shades and lines, and a font in which any name can be read."""

from __future__ import annotations

from collections.abc import Collection, Iterable
from functools import cache
from typing import TYPE_CHECKING, Any

from graphs.cpds import CPD, Classifier, Computed, Intervention, Mixture, Signature

if TYPE_CHECKING:
    from matplotlib.ft2font import FT2Font

ALWAYS, IN_TRAINING, NEVER = "always observed", "observed in training only", "never observed"
SHADES = {ALWAYS: "#555555", IN_TRAINING: "#d4d4d4", NEVER: "#ffffff"}
INKS = {ALWAYS: "#ffffff", IN_TRAINING: "#000000", NEVER: "#000000"}


def visibility(cpd: CPD, observed: Collection[str] = ()) -> str:
    if not cpd.states or cpd.node in observed or isinstance(cpd, Intervention):
        return ALWAYS
    return IN_TRAINING if isinstance(cpd, Classifier | Computed) else NEVER


def is_fixed_link(parent: str, child: CPD) -> bool:
    """Whether an arrow is given by a description rather than learned."""
    return isinstance(child, Mixture) or (isinstance(child, Signature) and parent in child.links and child.fixed_links)


def text_style(texts: Iterable[object]) -> dict[str, Any]:
    """Matplotlib text options under which these names stay plain text, in fonts that have their characters."""
    from matplotlib import font_manager

    families = ["DejaVu Sans"]
    letters = {ord(letter) for text in texts for letter in str(text) if letter.isprintable()}
    missing = {code for code in letters if not _font(font_manager.findfont(families[0])).get_char_index(code)}
    fonts = sorted(font_manager.fontManager.ttflist, key=lambda font: "Sans" not in font.name) if missing else []
    for font in fonts:
        if missing and "Last Resort" not in font.name:  # which draws a box for every character
            found = set(filter(_font(font.fname).get_char_index, missing))
            families += [font.name] * bool(found)
            missing -= found
    return {"parse_math": False, "fontfamily": families}


@cache
def _font(path: str) -> FT2Font:
    from matplotlib.ft2font import FT2Font

    return FT2Font(str(path))
