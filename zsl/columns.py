"""Tables as plain text, in columns that line up in any script."""

import pandas as pd
from rich.cells import cell_len


def aligned(frame: pd.DataFrame) -> str:
    """Names to the left and figures to the right, never wrapped."""
    rows = [[str(frame.index.name or ""), *map(str, frame.columns)], *([*map(str, row)] for row in frame.itertuples())]
    widths = [max(map(cell_len, column)) for column in zip(*rows, strict=True)]
    gaps = [[" " * (width - cell_len(cell)) for cell, width in zip(row, widths, strict=True)] for row in rows]
    return "\n".join(
        "  ".join([row[0] + gap[0], *map(str.__add__, gap[1:], row[1:])]) for row, gap in zip(rows, gaps, strict=True)
    )
