"""The options by which a command opens a model file."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import Argument, Option

if TYPE_CHECKING:
    from zsl.model import Model

ModelFile = Annotated[Path, Argument(metavar="MODEL", help="A file from `zsl fit`, `zsl bank` or zsl.save.")]
Candidates = Annotated[
    str | None, Option(metavar="unseen|all|a,b", help="The classes that compete. By default all, through the gate.")
]
NewClasses = Annotated[
    Path | None, Option("--attributes", metavar="FILE", help="A table of more classes. Nothing is retrained.")
]
Variants = Annotated[
    list[str] | None,
    Option("--variant", metavar="FILE.py:FUNCTION", help="Your own edit again, which new classes need."),
]
Trust = Annotated[
    list[str] | None,
    Option("--trust", metavar="NAME", help="A class that the model holds, by its dotted name; or its .py file."),
]


def opened(file: Path, trust: list[str] | None = None, variants: list[str] | None = None) -> Any:
    """Whatever the file holds. Only the code that the user names here is run."""
    import runpy

    from zsl.saving import load

    trusted: list[Any] = []
    for name in trust or ():
        if name.endswith(".py") and not Path(name).is_file():
            raise ValueError(f"--trust {name}: no such file")
        trusted += filter(_is_named, runpy.run_path(name).values()) if name.endswith(".py") else [name]
    edits = []
    if variants:
        from zsl.variants import named_variant

        edits = [edit for name in variants for edit in named_variant(name)]
    return load(file, trusted=trusted, variant=edits)


def as_model(saved: Any, file: Path, table: Path | None, candidates: str | None) -> "Model":
    """The model with the table's classes added, and then narrowed to the candidates."""
    from zsl.model import Model
    from zsl.notes import note
    from zsl.table.sheets import reading

    with reading(file.expanduser()):
        model = Model.of(saved)
    if table:
        known = set(map(str, model.classes_))
        model = model.with_classes(table.expanduser())
        added = [str(name) for name in model.classes_ if str(name) not in known]
        note(f"added {', '.join(added)}" if added else f"{table} describes no new class")
    if candidates is None:
        return model
    if (word := candidates.strip().lower()) in ("unseen", "all"):
        return model.with_candidates(word)
    is_one_name = candidates in map(str, model.classes_)  # which may hold a comma
    return model.with_candidates([candidates] if is_one_name else [n for n in candidates.split(",") if n.strip()])


def is_fragments(saved: Any) -> bool:
    """Told by its module, so that other models need not import that package."""
    return type(saved).__module__.startswith("zsl.fragments.")


def _is_named(value: Any) -> bool:
    return callable(value) and hasattr(value, "__qualname__") and hasattr(value, "__module__")
