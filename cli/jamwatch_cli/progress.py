"""Progress on standard error, for runs that turn out to be long."""

import sys
import threading
from collections.abc import Callable
from typing import Self

Advance = Callable[[float], None]

_BAR_AFTER_S, _BAR_EVERY_S, _LINE_EVERY_S = 1.5, 0.2, 5.0


class Progress:
    """A bar on a terminal, else a line now and then. A short run shows nothing, and does not pay for importing rich."""

    def __init__(self) -> None:
        self._title, self._share = "", 0.0
        self._done = threading.Event()
        self._thread = threading.Thread(target=self._draw_bar if sys.stderr.isatty() else self._print_lines)

    def __enter__(self) -> Self:
        self._thread.start()
        return self

    def __exit__(self, *_: object) -> None:
        self._done.set()
        self._thread.join()

    def part(self, title: str, index: int, parts: int) -> Advance:
        """Begin one of several equal parts. Call the result with the share of that part that is done."""
        self._title, self._share = f"{title} ({index + 1} of {parts})", index / parts

        def advance(share: float) -> None:
            self._share = (index + share) / parts

        return advance

    def _print_lines(self) -> None:
        while not self._done.wait(_LINE_EVERY_S):
            print(f"{self._share:4.0%} {self._title}", file=sys.stderr)

    def _draw_bar(self) -> None:
        if self._done.wait(_BAR_AFTER_S):
            return
        from rich import progress
        from rich.console import Console

        title = progress.TextColumn("{task.description}", markup=False)
        columns = (title, progress.BarColumn(), progress.TaskProgressColumn(), progress.TimeElapsedColumn())
        console = Console(stderr=True, soft_wrap=True)
        with progress.Progress(*columns, console=console, transient=True, redirect_stdout=sys.stdout.isatty()) as bar:
            task = bar.add_task(self._title, total=1)
            while not self._done.wait(_BAR_EVERY_S):
                bar.update(task, description=self._title, completed=self._share)
