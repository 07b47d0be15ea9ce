"""The progress display, on standard error in a terminal and in place in a notebook."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager

from rich.console import Console
from rich.progress import Progress, SpinnerColumn, TextColumn, TimeElapsedColumn


@contextmanager
def status_line(enabled: bool) -> Iterator[Callable[[str], None]]:
    """Yield a function that says what is being done now. Users' names stay plain text."""
    if not enabled:
        yield lambda _: None
        return
    console = Console(stderr=True, markup=False, highlight=False, emoji=False, soft_wrap=True)
    if console.is_jupyter:
        from IPython.display import Pretty, display

        handle = display(Pretty(""), display_id=True)
        try:
            yield lambda text: handle.update(Pretty(text))
        finally:
            handle.update(Pretty(""))
    elif console.is_terminal:
        columns = (
            SpinnerColumn(),
            TextColumn("{task.description}", markup=False),
            TimeElapsedColumn(),
        )
        with Progress(*columns, console=console, transient=True) as progress:
            task = progress.add_task("")
            yield lambda text: progress.update(task, description=text)
    else:
        yield console.print
