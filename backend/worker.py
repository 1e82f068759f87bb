"""The process that QGIS keeps warm: runs jobs from its standard input, one after another."""

import os
import queue
import shutil
import sys
import threading
import time
import traceback
from collections.abc import Callable, Iterable
from typing import Any, BinaryIO

from .. import backend
from . import worker_jobs
from .protocol import TYPE_KEY, Cancelled, Event, PlaneSightError, decode, encode, without_secrets

PROGRESS_INTERVAL_S = 0.05
LAST_JOB_GRACE_S = 1.0


class Worker:
    """Reads requests on one thread, so that a cancel is heard while the other runs a job."""

    def __init__(self, events: BinaryIO) -> None:
        self._events = events
        self._requests: queue.SimpleQueue[dict[str, Any] | None] = queue.SimpleQueue()
        self._cancelled_ids: set[int] = set()
        self._closing = False

    def listen(self, lines: Iterable[bytes]) -> None:
        """Queues requests until the input closes, which cancels whatever is left."""
        for line in lines:
            request = decode(line)
            if request.get("cancel"):
                self._cancelled_ids.add(request["id"])
            else:
                self._requests.put(request)
        self._closing = True
        self._requests.put(None)

    def serve(self) -> None:
        """Runs the queued jobs until the input closes."""
        while (request := self._requests.get()) is not None:
            self._send(request["id"], **self._outcome(request))

    def _outcome(self, request: dict[str, Any]) -> dict[str, Any]:
        try:
            progress = self._progress_of(request["id"])
            progress(0, "Starting")
            job = _job_named(request["job"])
            arguments = {name: _revive(value) for name, value in request["arguments"].items()}
            result = job(**arguments, progress=progress)
        except Cancelled:
            return {"event": Event.CANCELLED}
        except Exception as error:  # whatever went wrong, the next job must still find a worker
            return {"event": Event.FAILED, "message": without_secrets(_plain_line(error))}
        return {"event": Event.DONE, "result": result}

    def _progress_of(self, job_id: int) -> Callable[[float, str], None]:
        last_sent_s, last_activity = 0.0, ""

        def progress(share: float, activity: str) -> None:
            nonlocal last_sent_s, last_activity
            if self._closing or job_id in self._cancelled_ids:
                raise Cancelled
            if activity != last_activity or time.monotonic() - last_sent_s > PROGRESS_INTERVAL_S:
                last_sent_s, last_activity = time.monotonic(), activity
                self._send(job_id, event=Event.PROGRESS, share=share, activity=activity)

        return progress

    def _send(self, job_id: int, **fields: Any) -> None:
        self._events.write(encode({"id": job_id, **fields}))
        self._events.flush()


def _job_named(name: str) -> Any:
    """One of the plugin's own jobs, or a public function. Each takes `progress` by keyword."""
    return worker_jobs.JOBS.get(name) or getattr(backend, name)


def _revive(argument: Any) -> Any:
    """Turns a record, or each one in a list, into the backend's dataclass of that name."""
    if isinstance(argument, list):
        return [_revive(item) for item in argument]
    if isinstance(argument, dict) and TYPE_KEY in argument:
        return getattr(backend, argument.pop(TYPE_KEY))(**argument)
    return argument


def _plain_line(error: Exception) -> str:
    if isinstance(error, PlaneSightError):
        return str(error)
    if isinstance(error, ModuleNotFoundError):
        return f"{sys.executable} lacks the package {error.name}, which PlaneSight needs."
    traceback.print_exception(error)
    return f"PlaneSight failed unexpectedly: {type(error).__name__}: {error}".splitlines()[0]


def main(scratch: str) -> None:
    """Serves the process's standard streams, and ends when the input closes.

    `scratch` is a folder for this process alone. It takes all temporary files, and goes with it.
    """
    os.environ["TMPDIR"] = scratch
    # The protocol gets private copies of the streams. Libraries print to standard output, and on
    # Windows they hang while loading if another thread is reading standard input.
    requests, events = os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "wb")
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    os.dup2(2, 1)
    worker = Worker(events)

    def leave() -> None:
        shutil.rmtree(scratch, ignore_errors=True)
        os._exit(0)  # nothing is left to save, and unloading the libraries takes a while

    def listen_then_leave() -> None:
        worker.listen(requests)
        time.sleep(LAST_JOB_GRACE_S)
        leave()  # QGIS has gone, and a job deep in a library would keep us for minutes

    threading.Thread(target=listen_then_leave, daemon=True).start()
    try:
        worker.serve()
    finally:
        leave()
