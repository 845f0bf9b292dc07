"""The files that a command is about to write, which are checked before its long work."""

import codecs
from collections.abc import Iterable
from pathlib import Path
from typing import Annotated

import typer

Report = Annotated[Path | None, typer.Option(metavar="FILE.html", help="Write a self-contained page of figures.")]

DATA_SUFFIXES = (".csv", ".tsv", ".txt", ".xlsx", ".xls", ".npy", ".npz", ".mat", ".py", ".jpg", ".jpeg", ".png")
RESULT_HEADERS = (b"row,class,probability", b"photo,class,", b"method,split,seed,")


def given_options(context: typer.Context) -> dict[str, str]:
    """The options that decide a result, for its report. A page is passed around, so a path is cut to its name."""
    unrelated = ("report", "as_json", "by_class", "scores", "predictions", "jobs", "scheduler", "resume", "method")
    given = {name: value for name, value in context.params.items() if value and name not in (*unrelated, "seed")}
    paths = {"data", "images", "attributes", "test", "background"}
    return {"command": context.command_path} | {
        name.replace("_", "-"): "yes" if value is True else Path(value).resolve().name if name in paths else str(value)
        for name, value in given.items()
    }


def require_own_files(outputs: Iterable[Path | None], inputs: Iterable[Path | str | None]) -> None:
    """No output may replace another output or an input, whether that was named or would be found."""
    named = {Path(path).expanduser().resolve() for path in inputs if path}
    taken = set(named)
    for path in filter(None, outputs):
        target = path.expanduser().resolve()
        if target in taken:
            raise ValueError(f"{path} is named twice, and would be overwritten; choose another name")
        if target.is_file() and _is_data(target, named):
            raise ValueError(f"{path} is part of the data, and would be overwritten; choose another name")
        taken.add(target)


def _is_data(file: Path, inputs: set[Path]) -> bool:
    """An attribute table under its usual name, or data in an input folder. A command's own earlier CSV is neither."""
    from zsl.table.reading import TABLE_NAMES

    if file.suffix.lower() not in DATA_SUFFIXES:
        return False
    with file.open("rb") as stream:
        is_result = stream.read(64).removeprefix(codecs.BOM_UTF8).startswith(RESULT_HEADERS)
    return not is_result and (file.stem.casefold() in TABLE_NAMES or not inputs.isdisjoint(file.parents))


def require_csv_name(*paths: Path | None) -> None:
    for path in filter(None, paths):
        if path.suffix.lower() in {*DATA_SUFFIXES, ".json", ".zsl"} - {".csv", ".txt"}:
            raise ValueError(f"{path}: it is written as CSV; give a name that ends in .csv")


def require_html_name(path: Path | None) -> None:
    if path and path.suffix.lower() not in (".html", ".htm"):
        raise ValueError(f"{path}: the report is a web page; give a name that ends in .html")


def require_no_data(path: Path) -> None:
    """A model may replace an earlier model, but not a table or a photo that a slip of the hand has named."""
    from graphs.storage.archive import is_model_file

    if path.suffix.lower() in DATA_SUFFIXES and path.expanduser().is_file() and not is_model_file(path.expanduser()):
        raise ValueError(f"{path} holds other data, which the model would replace; give a name such as model.zsl")
