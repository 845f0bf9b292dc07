"""``zsl fetch``."""

from pathlib import Path
from typing import Annotated

import typer

commands = typer.Typer()


@commands.command()
def fetch(
    name: Annotated[str, typer.Argument(help="awa2, xlsa17 or caltech101.")],
    to: Annotated[Path | None, typer.Option(help="Keep it under this folder, not in the cache.")] = None,
    mirror: Annotated[
        str | None, typer.Option(envvar="ZSL_MIRROR", help="An address that serves the same archives.")
    ] = None,
) -> None:
    """Download, verify and unpack a public data set, and print its folder."""
    from zsl.data.downloads import fetch

    print(fetch(name, to=to, mirror=mirror))
