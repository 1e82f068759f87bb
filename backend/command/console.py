"""What every subcommand shares: a progress bar, plain lines, and the exit status."""

import signal
import sys
import time
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from typing import NoReturn

import typer

from ..protocol import Cancelled, PlaneSightError, Progress, no_progress

LOG_INTERVAL_S = 60.0


def run(app: typer.Typer) -> None:
    """Runs a command line. Any `PlaneSightError` ends it with one line and status 1."""
    try:
        app(prog_name="planesight")
    except PlaneSightError as error:
        fail(str(error).splitlines())


def say(line: str, *, err: bool = False) -> None:
    """Prints text as text: a file's name can neither restyle the terminal nor break the line."""
    typer.echo("".join(char if char.isprintable() else "?" for char in line), err=err)


def fail(failures: Iterable[str]) -> NoReturn:
    for failure in failures:
        say(failure, err=True)
    sys.exit(1)


@contextmanager
def progress_bar(*, logged: bool = False) -> Iterator[Progress]:
    """A bar on stderr, where that is a terminal. After Ctrl-C it stops the job's other threads.

    With no terminal, a job that is `logged` prints a line a minute on stdout instead.
    """
    interrupted = False

    def interrupt(*_: object) -> None:
        nonlocal interrupted
        interrupted = True
        raise KeyboardInterrupt

    with _bar(logged) as show:

        def progress(share: float, activity: str) -> None:
            if interrupted:
                raise Cancelled("Cancelled")
            show(share, activity)

        previous = signal.signal(signal.SIGINT, interrupt)
        try:
            yield progress
        finally:
            signal.signal(signal.SIGINT, previous)


def _log() -> Progress:
    last_s = time.monotonic()

    def log(share: float, activity: str) -> None:
        nonlocal last_s
        if time.monotonic() - last_s >= LOG_INTERVAL_S:
            last_s = time.monotonic()
            say(f"{share:4.0%} {activity}")

    return log


@contextmanager
def _bar(logged: bool) -> Iterator[Progress]:
    if not sys.stderr.isatty():
        yield _log() if logged else no_progress
        return
    from rich import progress as bars
    from rich.console import Console

    columns = (
        bars.SpinnerColumn(),
        bars.TextColumn("{task.description}", markup=False),
        bars.BarColumn(),
        bars.TaskProgressColumn(),
        bars.TimeRemainingColumn(),
    )
    with bars.Progress(*columns, console=Console(stderr=True), transient=True) as bar:
        task = bar.add_task("Starting", total=1)
        yield lambda share, activity: bar.update(task, completed=share, description=activity)
