"""Progress bars for long loops. They are off unless the caller asks for them."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sized
from contextlib import contextmanager
from contextvars import ContextVar
from typing import TYPE_CHECKING, TypeVar

if TYPE_CHECKING:
    from rich.progress import Progress

T = TypeVar("T")

_display: ContextVar[Progress | None] = ContextVar("display", default=None)


@contextmanager
def show_progress() -> Iterator[None]:
    """Show progress on stderr for the work inside the block: bars on a terminal, else a line a long step."""
    from rich.console import Console
    from rich.progress import BarColumn, Progress, TaskProgressColumn, TextColumn, TimeElapsedColumn

    console = Console(stderr=True)
    label = TextColumn("{task.description}", markup=False)
    display = Progress(
        label,
        BarColumn(),
        TaskProgressColumn(),
        TimeElapsedColumn(),
        console=console,
        transient=True,
        redirect_stdout=False,
        disable=not console.is_terminal,
    )
    token = _display.set(display)
    try:
        yield
    finally:
        _display.reset(token)


def track(steps: Iterable[T], description: str, total: int | None = None) -> Iterator[T]:
    """Yield each step, advancing a bar if one is shown."""
    display = _display.get()
    if display is None:
        yield from steps
        return
    task = display.add_task(description, total=len(steps) if isinstance(steps, Sized) else total)
    display.start()
    try:
        for step in steps:
            yield step
            display.advance(task)
        seconds = next(each.elapsed or 0 for each in display.tasks if each.id == task)
        if display.disable and seconds > 1:
            display.console.print(f"{description}: {seconds:.0f} s", markup=False, highlight=False)
    finally:
        display.remove_task(task)
        if not display.tasks and not display.disable:
            display.stop()
