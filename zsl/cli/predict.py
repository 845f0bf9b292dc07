"""``zsl predict``."""

import sys
from collections.abc import Iterator
from itertools import chain, islice
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer
from typer import Option

from zsl.cli.opening import Candidates, ModelFile, NewClasses, Trust, Variants, as_model, is_fragments, opened
from zsl.cli.outputs import require_csv_name, require_own_files

if TYPE_CHECKING:
    from zsl.model import Model

commands = typer.Typer()


@commands.command()
def predict(
    file: ModelFile,
    new: Annotated[list[Path], typer.Argument(metavar="NEW...", help="A feature file, or photos and their folders.")],
    output: Annotated[Path | None, Option("--output", "-o", metavar="FILE", help="Write the CSV here.")] = None,
    candidates: Candidates = None,
    attributes: NewClasses = None,
    top: Annotated[int, Option(metavar="K", min=1, help="How many classes to give for each row.")] = 3,
    variant: Variants = None,
    trust: Trust = None,
) -> None:
    """Write CSV with the most probable classes of unlabelled rows or photos, and their probabilities."""
    from zsl.data import write_csv

    require_csv_name(output)
    require_own_files([output], [file, attributes, *new])
    saved = opened(file, trust, variant)
    if is_fragments(saved):
        raise ValueError(f"{file} holds fragments, which detect classes in images: use `zsl bank detect`")
    model = as_model(saved, file, attributes, candidates)
    rows = _read(model, new)
    top = min(top, len(model.classes_))
    header = [f"{word}{f'_{rank}' * (rank > 1)}" for rank in range(1, top + 1) for word in ("class", "probability")]
    lines = _lines(model, rows, top)
    first = list(islice(lines, 1))  # a mistake in the input then comes before the header
    write_csv(output or sys.stdout, ["photo" if model.photos else "row", *header], chain(first, lines))


def _read(model: "Model", sources: list[Path]) -> Any:
    if len(sources) == 1:
        return model.read(sources[0])
    if not model.photos:
        raise ValueError(f"give one feature file at a time; got {len(sources)}")
    return model.read([photo for source in sources for photo in model.read(source).X])


def _lines(model: "Model", rows: Any, top: int) -> Iterator[tuple[Any, ...]]:
    """Each row's name or number, then its classes and probabilities. The first of a tie comes first."""
    import numpy as np

    names, classes = rows.names if rows.names is not None else range(1, len(rows.X) + 1), model.classes_.astype(object)
    start = 0
    for logs in model.batches(rows):
        order = np.argsort(-logs, axis=1, kind="stable")[:, :top]
        probs = np.exp(np.take_along_axis(logs, order, 1)).round(6)
        columns = [each[:, rank].tolist() for rank in range(top) for each in (classes[order], probs)]
        yield from zip(names[start : start + len(logs)], *columns, strict=True)
        start += len(logs)
