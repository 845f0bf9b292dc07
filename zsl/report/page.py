"""A report as plain values, and its one HTML file. The template escapes every text."""

from __future__ import annotations

import base64
import io
import os
import platform
import re
import warnings
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from importlib.metadata import version
from typing import Any

import jinja2
import matplotlib.style
from markupsafe import Markup
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from PIL import Image

from graphs import Network
from graphs.atomic import atomic_path

LIBRARIES = ("zsl-graphs", "numpy", "scipy", "scikit-learn", "numba", "matplotlib")
ACROSS, SQUARE = 10.0, (3.9, 3.9)  # inches, without the labels: of a wide plot, and of a square one


@dataclass(frozen=True)
class Plot:
    """A card with a picture. ``photo`` is a data address, from :func:`inline_image`."""

    svg: Markup
    title: str = ""
    caption: str = ""
    wide: bool = False
    photo: str = ""


@dataclass(frozen=True)
class Table:
    """Cells as text. ``bars`` gives each row a bar, from 0 to 1, in its second column; ``best`` cells are bold."""

    header: Sequence[str]
    rows: Sequence[Sequence[str]]
    caption: str = ""
    bars: Sequence[float] = ()
    best: frozenset[tuple[int, int]] = frozenset()
    remarks: Sequence[str] = ()  # under each row's name
    folded: str = ""  # if given, the table is hidden behind these words


@dataclass(frozen=True)
class Section:
    title: str
    text: str
    tables: Sequence[Table] = ()
    plots: Sequence[Plot] = ()


@dataclass(frozen=True)
class Page:
    """A whole report. ``figures`` are the headline values, by their labels."""

    title: str
    summary: str
    figures: Mapping[str, str]
    sections: Sequence[Section]
    settings: Mapping[str, Any] = field(default_factory=dict)
    generator: str = "zsl"

    def html(self) -> str:
        """One page, with no script and no link to any other file."""
        loader = jinja2.PackageLoader("zsl.report", ".")
        templates = jinja2.Environment(loader=loader, autoescape=True, trim_blocks=True, lstrip_blocks=True)
        versions = {"Python": platform.python_version()} | {name: version(name) for name in LIBRARIES}
        sections = [section for section in self.sections if section.tables or section.plots]
        return templates.get_template("page.html").render(page=self, sections=sections, versions=versions)

    def write(self, path: str | os.PathLike[str]) -> None:
        """Write the page atomically."""
        with atomic_path(path) as draft:
            draft.write_text(self.html(), encoding="utf-8", errors="replace")


def drawn(paint: Callable[[Axes], object], width: float, height: float) -> Markup:
    """What ``paint`` draws, as SVG whose text is left to the browser, which has fonts for every script."""
    text = io.StringIO()
    settings = {"svg.fonttype": "none", "svg.hashsalt": "zsl"}
    with matplotlib.style.context(["default", settings]), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing from font")
        figure = Figure((width, height))
        paint(figure.add_axes((0, 0, 1, 1)))
        metadata = dict.fromkeys(["Creator", "Date", "Format", "Type"])
        figure.savefig(text, format="svg", metadata=metadata, transparent=True, bbox_inches="tight", pad_inches=0.08)
    opening, _, rest = text.getvalue().partition("<svg")[2].partition(">")
    return Markup("<svg" + re.sub(r' xmlns\S*="[^"]*"', "", opening) + ' role="img">' + rest)


def drawn_network(network: Network, title: str, caption: str = "") -> Plot:
    """At the size that the network asks for."""

    def paint(ax: Axes) -> None:
        network.draw(ax)
        width, height = (high - low for low, high in (ax.get_xlim(), ax.get_ylim()))  # its units are inches
        ax.clear()
        ax.figure.set_size_inches(width, height)  # type: ignore[union-attr]
        network.draw(ax)
        widths.append(width)

    widths: list[float] = []
    return Plot(drawn(paint, 1, 1), title, caption, wide=widths[0] > 0.7 * ACROSS)


def inline_image(image: Image.Image) -> str:
    data = io.BytesIO()
    image.save(data, "PNG")
    return f"data:image/png;base64,{base64.b64encode(data.getvalue()).decode()}"
