"""``zsl explain`` and ``zsl draw``."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer
from typer import Argument, Option

from zsl.cli.opening import Candidates, ModelFile, NewClasses, Trust, Variants, as_model, is_fragments, opened
from zsl.cli.outputs import require_own_files

if TYPE_CHECKING:
    from graphs import Network
    from zsl.reasons import Reasons

commands = typer.Typer()

NEW_HELP = "A feature file, a photo or a folder of photos."
MOST_EXPLAINED = 10  # rows, unless they are named
PICTURES = (".png", ".svg", ".pdf", ".jpg", ".jpeg")


@commands.command()
def explain(
    file: ModelFile,
    new: Annotated[Path, Argument(help=NEW_HELP)],
    row: Annotated[list[int] | None, Option(metavar="N", help="Counted from 1. [default: the first ten]")] = None,
    state: Annotated[str | None, Option("--class", metavar="NAME", help="[default: the most probable]")] = None,
    against: Annotated[str | None, Option(metavar="NAME", help="[default: the best of the others]")] = None,
    top: Annotated[int, Option(metavar="K", min=1, help="How many attributes to show.")] = 8,
    candidates: Candidates = None,
    attributes: NewClasses = None,
    variant: Variants = None,
    trust: Trust = None,
) -> None:
    """Show what each attribute or fragment adds to the log-odds of one class against another."""
    from zsl.notes import note

    saved = opened(file, trust, variant)
    model = _fragments(saved, candidates, attributes) or as_model(saved, file, attributes, candidates)
    rows = model.read(new)
    chosen = [_position(number, len(rows.X), new) for number in row] if row else range(len(rows.X))[:MOST_EXPLAINED]
    for at in chosen:
        name = f"row {at + 1}" if rows.names is None else rows.names[at]
        print("\n" * (at != chosen[0]) + _told(name, model.explain(rows, at, state, against), top))
    if "gate" in model.network_:
        note("(prior) includes the gate's bonus, which offsets the classifiers' liking for the seen classes")
    if not row and len(rows.X) > MOST_EXPLAINED:
        note(f"these are the first {MOST_EXPLAINED} of {len(rows.X):,} rows; choose others with --row")


@commands.command()
def draw(
    file: ModelFile,
    new: Annotated[Path | None, Argument(help=f"{NEW_HELP} Its posteriors are shown in the nodes.")] = None,
    output: Annotated[Path | None, Option("--output", "-o", metavar="FILE", help=".png, .svg, .pdf or .dot")] = None,
    row: Annotated[int, Option(metavar="N", help="The row of NEW, counted from 1.")] = 1,
    keep: Annotated[list[str] | None, Option(metavar="NODE", help="Show this node of a plate. Repeat it.")] = None,
    fold: Annotated[bool, Option(help="Fold repeated nodes into a plate.")] = True,
    candidates: Candidates = None,
    attributes: NewClasses = None,
    variant: Variants = None,
    trust: Trust = None,
) -> None:
    """Draw a model's network. Without -o, print it in Graphviz's DOT language."""
    from graphs import Network
    from graphs.atomic import atomic_path

    is_picture = output is not None and output.suffix.lower() in PICTURES
    if output and not is_picture and output.suffix.lower() not in (".dot", ".gv"):
        raise ValueError(f"{output}: give a name that ends in .png, .svg, .pdf or .dot")
    if new and not is_picture:
        raise ValueError("posteriors are shown in pictures only; add -o with a name that ends in .png, .svg or .pdf")
    require_own_files([output], [file, new])
    network = saved = opened(file, trust, variant)
    if not isinstance(saved, Network) or new or candidates or attributes:
        model = _fragments(saved, candidates, attributes) or as_model(saved, file, attributes, candidates)
        network = model.network_
        if new:
            rows = model.read(new)
            network = network.bind({"x": model.features(rows.X[[_position(row, len(rows.X), new)]])})
    if output is None:
        print(network.to_dot(), end="")
        return
    with atomic_path(output) as draft:
        if is_picture:
            _picture(network, draft, row=0 if new else None, keep=keep or (), fold=fold)
        else:
            draft.write_text(network.to_dot(), encoding="utf-8")


def _fragments(saved: Any, candidates: str | None, table: Path | None) -> Any:
    if not is_fragments(saved):
        return None
    from zsl.detection import Detection

    if table:
        raise ValueError("fragments learn a class from an image, not from a table: use `zsl bank learn`")
    return Detection.of([saved], candidates)


def _position(number: int, count: int, source: Path) -> int:
    if not 1 <= number <= count:
        raise ValueError(f"{source} has no row {number}; give --row from 1 to {count:,}")
    return number - 1


def _told(name: str, why: "Reasons", top: int) -> str:
    import pandas as pd

    from zsl.columns import aligned

    def cell(value: float) -> str:
        return "" if value != value else {0: "no", 1: "yes"}.get(value, f"{value:.2f}")  # type: ignore[call-overload]

    shown = why.strongest(top)
    cells = [
        [
            "" if each.detected != each.detected else f"{each.detected:.2f}",
            *map(cell, each.expected),
            f"{each.log_odds:+.2f}",
        ]
        for each in shown
    ]
    frame = pd.DataFrame(cells, [f"  {each.part}" for each in shown], ["detected", why.state, why.against, "log-odds"])
    first, second = why.probabilities
    heading = f"{name}: {why.state} ({first:.3f}) against {why.against} ({second:.3f}), log-odds {why.log_odds:+.2f}"
    return f"{heading}\n{aligned(frame.loc[:, (frame != '').any().to_numpy()])}" if shown else heading


def _picture(network: "Network", path: Path, **options: Any) -> None:
    import matplotlib

    matplotlib.use("Agg")
    import matplotlib.pyplot as plt

    figure: Any = network.draw(**options).figure
    figure.savefig(path, dpi=min(150, 16_000 / max(figure.get_size_inches())))  # the most pixels that a side may have
    plt.close(figure)
