"""``zsl attributes``."""

import sys
from pathlib import Path
from typing import Annotated

import typer

from zsl.notes import note

commands = typer.Typer()


@commands.command()
def attributes(
    file: Annotated[Path, typer.Argument(help="An attribute table, a data folder, or a folder of photos.")],
    output: Annotated[Path | None, typer.Option("--output", "-o", help="Write the CSV to this file.")] = None,
    strengths: Annotated[bool, typer.Option("--strengths", help="Show strengths from 0 to 1.")] = False,
) -> None:
    """Print an attribute table as it was understood.

    Notes point out constant attributes and classes that cannot be told apart. For a folder of photos that has
    no table yet, write a starter table with a row for each class.
    """
    from zsl.data.folders import data_root, table_beside
    from zsl.data.starter import needs_starter, starter_table
    from zsl.data.writing import write_csv
    from zsl.table import AttributeTable
    from zsl.table.review import remarks

    if output and output.suffix.lower() in (".xlsx", ".xls", ".tsv"):
        raise ValueError(f"{output}: the table is written as CSV; give a name that ends in .csv")
    if needs_starter(file):
        if output and output.is_file() and output.stat().st_size:
            raise ValueError(f"{output} exists, and an empty starter table would replace it; choose another name")
        frame = starter_table(file)
        told = [
            f"this is a starter table, to be saved as {file / 'attributes.csv'}: name the attributes, fill in "
            "yes or no, and add a row for each class that you have no photos of"
        ]
    else:
        source = table_beside(data_root(file)) if file.is_dir() else file
        table = AttributeTable.read(source)
        if output and output.exists() and output.samefile(source):
            raise ValueError(f"{output} is the table being read, whose own cells would be lost; choose another name")
        frame, told = table.to_frame(strengths=strengths), remarks(table)
    rows = zip(frame.index, frame.to_numpy().round(6).tolist(), strict=True)
    cells = ([name, *(int(cell) if cell in (0, 1) else cell for cell in row)] for name, row in rows)
    write_csv(output or sys.stdout, ["class", *frame.columns], cells)
    for remark in told:
        note(remark)
