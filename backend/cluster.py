"""Running a job's tasks here, one after another, or on the workers of a Dask cluster."""

import logging
import queue
import threading
from collections.abc import Callable, Generator, Iterator, Sequence
from concurrent.futures import CancelledError
from contextlib import contextmanager, suppress
from functools import partial
from typing import Any, TypeVar

from .protocol import PlaneSightError, Progress, no_progress

Task = TypeVar("Task")
Outcome = TypeVar("Outcome")

CRASHED = "each worker that tried it crashed"
"""The cause to give for a task whose outcome is None."""
CONNECT_PATIENCE_S = 10.0
_HEARTBEAT_S = 0.2
_TASKS_A_THREAD = 2  # One runs and one waits, so that no worker idles and few outcomes pile up.
_ONE_AT_A_TIME = threading.Lock()  # A model already uses all of its process's cores, or its GPU.


def run_tasks(
    work: Callable[[Task, Progress], Outcome],
    tasks: Sequence[Task],
    sizes: Sequence[float],
    scheduler: str | None,
    progress: Progress,
) -> Generator[tuple[Task, Outcome | None], None, None]:
    """Each task once, with its outcome: in order here, and as they finish on a cluster.

    `work` is a module's function, or a `partial` of one, and loads its model through a cache. It
    may be run again if a worker dies, so it writes nothing. What it raises ends the job, so it
    returns the fault of one bad file. `sizes` weigh the tasks in the progress of the whole.
    """
    total, done = sum(sizes) or 1.0, 0.0

    def report(size: float, share: float, activity: str) -> None:
        progress(min((done + share * size) / total, 1.0), activity)

    outcomes: Generator[tuple[int, Outcome | None], None, None]
    if scheduler and tasks:
        outcomes = _on_cluster(work, tasks, scheduler, partial(report, 0.0, 0.0))
    else:
        outcomes = ((n, work(task, partial(report, sizes[n]))) for n, task in enumerate(tasks))
    try:
        for number, outcome in outcomes:
            done += sizes[number]
            yield tasks[number], outcome
    finally:
        outcomes.close()


def _on_cluster(
    work: Callable[[Task, Progress], Outcome],
    tasks: Sequence[Task],
    scheduler: str,
    tell: Callable[[str], None],
) -> Generator[tuple[int, Outcome | None], None, None]:
    tell("Connecting to the cluster")
    with _client(scheduler) as client:
        from distributed import KilledWorker

        finished: queue.SimpleQueue[Any] = queue.SimpleQueue()
        running: dict[Any, int] = {}
        sent = 0
        while running or sent < len(tasks):
            threads = client.nthreads().values()
            while sent < len(tasks) and len(running) < _TASKS_A_THREAD * sum(threads):
                # As one callable, because Dask would search arguments for tasks of its own.
                future = client.submit(partial(_run, work, tasks[sent]), pure=False)
                future.add_done_callback(finished.put)
                running[future] = sent
                sent += 1
            workers = f"{len(threads)} worker{'s' * (len(threads) > 1)}"
            count = f"{sent - len(running):,} of {len(tasks):,} done"
            tell(f"{count}, on {workers}" if threads else f"{count}; waiting for a worker")
            with suppress(queue.Empty):
                future = finished.get(timeout=_HEARTBEAT_S)
                try:
                    outcome = future.result()
                except KilledWorker:
                    outcome = None
                yield running.pop(future), outcome


def _run(work: Callable[[Task, Progress], Outcome], task: Task) -> Outcome:
    with _ONE_AT_A_TIME:
        return work(task, no_progress)


@contextmanager
def _client(scheduler: str) -> Iterator[Any]:
    try:
        from distributed import Client
    except ModuleNotFoundError:
        raise PlaneSightError("A cluster needs Dask: install planesight[cluster]") from None
    logging.getLogger("distributed.client").setLevel(logging.CRITICAL)  # Faults get one line.
    connect: Callable[..., Any] = Client
    try:
        client = connect(scheduler, timeout=CONNECT_PATIENCE_S, set_as_default=False)
    except (OSError, ValueError, TypeError):
        raise PlaneSightError(f"{scheduler}: no Dask scheduler answers there") from None
    try:
        yield client
    except PlaneSightError:
        raise
    except (Exception, CancelledError) as error:  # Dask's own, or whatever a worker lacks
        cause = " ".join(f"{type(error).__name__}: {error}".split())
        if client.status != "running" or isinstance(error, OSError | CancelledError):
            cause = "the connection was lost"
        raise PlaneSightError(f"{scheduler}: the cluster failed ({cause})") from None
    finally:
        client.close()
