"""The ``zsl`` command. Each module here only parses, calls and prints, and imports its work when it runs."""

import sys
import warnings

import typer

from zsl.cli import attributes, bank, demo, evaluate, explain, fetch, fit, oneshot, predict
from zsl.notes import Note
from zsl.progress import show_progress

app = typer.Typer(
    help="Recognise classes from a description or from one example, with Bayesian networks.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)
for _module in (demo, attributes, fetch, evaluate, fit, predict, explain, oneshot, bank):
    app.add_typer(_module.commands)


@app.callback()
def _start(context: typer.Context) -> None:
    context.with_resource(show_progress())


def main(arguments: list[str] | None = None) -> None:
    """Run a command. A user's mistake ends in one message and exit status 2."""
    told: set[str] = set()

    def tell(message: Warning | str, *_: object, **__: object) -> None:
        if str(message) not in told:
            told.add(str(message))
            print(f"note: {message}", file=sys.stderr)

    with warnings.catch_warnings():
        warnings.simplefilter("always", Note)
        warnings.showwarning = tell
        try:
            app(arguments, prog_name="zsl")
        except (ValueError, OSError, MemoryError) as error:
            print(f"error: {error}", file=sys.stderr)
            sys.exit(2)
