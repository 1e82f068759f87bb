"""Runs jobs on the backend's processes, which start on first use and then stay warm."""

from __future__ import annotations

import itertools
import queue
import tempfile
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import IO, Any, cast

from qgis.core import Qgis, QgsMessageLog

from ..backend.protocol import (
    Cancelled,
    Event,
    PlaneSightError,
    Progress,
    decode,
    encode,
    no_progress,
    without_secrets,
)
from . import PLUGIN_FOLDER, child_process
from .setup.environment import backend_python

CANCEL_CHECK_S = 0.05
"""How often a waiting job looks for Cancel. Events wake it at once."""
CANCEL_GRACE_S = 1.0
"""How long a cancelled job may take to stop before its process is killed."""

SEARCH_JOBS = ("find_similar", "gallery_overview", "warm_up_search")
QUICK_JOBS = ("needs_export", "check_output", "copy_layers")
"""Steps of searches and of long jobs alike, which need no model."""


class WorkerProcess:
    """One life of the worker."""

    def __init__(self, python: Path) -> None:
        self.python = python
        self.events: queue.SimpleQueue[dict[str, Any] | None] = queue.SimpleQueue()
        """What the worker says, then None when it has ended."""
        # A killed worker can't tidy up, so its temporary files go where this side can.
        self._scratch = tempfile.TemporaryDirectory(prefix="planesight-")
        launcher = PLUGIN_FOLDER / "backend" / "launch_worker.py"
        try:
            self.process = child_process.start(
                [python, "-I", "-X", "utf8", launcher, self._scratch.name],
                child_process.clean_environment(),
            )
        except OSError as error:
            self._scratch.cleanup()
            raise PlaneSightError(f"{python} can't be started: {error.strerror}.") from None
        for reader in (self._read_events, self._read_log):
            threading.Thread(target=reader, daemon=True).start()

    def send(self, **request: Any) -> None:
        requests = cast(IO[bytes], self.process.stdin)
        with suppress(OSError, ValueError):  # if it has ended, `events` says so
            requests.write(encode(request))
            requests.flush()

    def kill(self) -> None:
        child_process.kill(self.process)
        with suppress(OSError):
            cast(IO[bytes], self.process.stdin).close()
        with suppress(OSError):
            self._scratch.cleanup()

    def _read_events(self) -> None:
        with cast(IO[bytes], self.process.stdout) as lines:
            for line in lines:
                with suppress(ValueError):  # an interpreter's wrapper script may print a greeting
                    self.events.put(decode(line))
        self.events.put(None)

    def _read_log(self) -> None:
        with cast(IO[bytes], self.process.stderr) as lines:
            for line in lines:
                text = without_secrets(line.decode(errors="replace").rstrip())
                QgsMessageLog.logMessage(text, "PlaneSight", Qgis.MessageLevel.Info, False)


class WorkerClient:
    """May be called from any thread. Jobs take turns, so killing one never harms another."""

    def __init__(self) -> None:
        self._turn = threading.Lock()
        self._job_ids = itertools.count(1)
        self._worker: WorkerProcess | None = None

    @property
    def process_id(self) -> int | None:
        """The worker's, while it runs."""
        worker = self._worker
        return worker.process.pid if worker and worker.process.poll() is None else None

    @property
    def is_busy(self) -> bool:
        return self._turn.locked()

    def run(
        self,
        job: str,
        arguments: dict[str, Any],
        progress: Progress = no_progress,
        is_cancelled: Callable[[], bool] = lambda: False,
        python: Path | None = None,
    ) -> Any:
        """Blocks until the job ends. Returns its result as JSON values, or raises its error."""
        while not self._turn.acquire(timeout=CANCEL_CHECK_S):
            if is_cancelled():
                raise Cancelled("Cancelled.")
            progress(0, "Waiting for the backend")
        try:
            if is_cancelled():
                raise Cancelled("Cancelled.")
            worker = self._running_worker(python or backend_python())
            job_id = next(self._job_ids)
            worker.send(id=job_id, job=job, arguments=arguments)
            return self._result(worker, job_id, progress, is_cancelled)
        finally:
            self._turn.release()

    def stop(self) -> None:
        """Ends the worker and whatever it is doing. The next job starts a new one."""
        self._end_worker()

    def _end_worker(self) -> None:
        worker, self._worker = self._worker, None
        if worker:
            worker.kill()

    def _running_worker(self, python: Path) -> WorkerProcess:
        worker = self._worker
        if worker is None or worker.python != python or worker.process.poll() is not None:
            self._end_worker()
            worker = self._worker = WorkerProcess(python)
        return worker

    def _result(
        self,
        worker: WorkerProcess,
        job_id: int,
        progress: Progress,
        is_cancelled: Callable[[], bool],
    ) -> Any:
        kill_at_s = None
        while True:
            if kill_at_s is None and is_cancelled():
                worker.send(id=job_id, cancel=True)
                kill_at_s = time.monotonic() + CANCEL_GRACE_S
            if kill_at_s is not None and time.monotonic() > kill_at_s:
                self._end_worker()
                raise Cancelled("Cancelled.")
            try:
                event = worker.events.get(timeout=CANCEL_CHECK_S)
            except queue.Empty:
                continue
            if event is None:
                self._end_worker()
                raise PlaneSightError(
                    "PlaneSight's backend stopped unexpectedly, perhaps for lack of memory. "
                    "Try again; the message log may say more."
                )
            if event["id"] != job_id:
                continue
            if event["event"] == Event.DONE:
                return event["result"]
            if event["event"] == Event.FAILED:
                raise PlaneSightError(event["message"])
            if event["event"] == Event.CANCELLED:
                raise Cancelled("Cancelled.")
            progress(event["share"], event["activity"])


class Workers(WorkerClient):
    """A worker for long jobs, and a second for searches, so that those answer meanwhile."""

    def __init__(self) -> None:
        super().__init__()
        self.searcher = WorkerClient()

    def run(self, job: str, *arguments: Any, **options: Any) -> Any:
        is_searcher_sooner = self.is_busy or (self.searcher.process_id and not self.process_id)
        if job in SEARCH_JOBS or (job in QUICK_JOBS and is_searcher_sooner):
            return self.searcher.run(job, *arguments, **options)
        return super().run(job, *arguments, **options)

    def stop(self) -> None:
        super().stop()
        self.searcher.stop()


WORKER = Workers()
"""What the dock and all algorithms share."""
