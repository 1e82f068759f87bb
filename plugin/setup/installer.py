"""Builds the backend's environment, and calls it ready only after a real forward pass."""

from __future__ import annotations

import os
import re
import shutil
import subprocess  # nosec B404
import threading
from collections.abc import Callable, Iterator, Mapping
from pathlib import Path
from typing import IO, cast

from qgis.core import QgsProcessingFeedback

from ...backend.protocol import Cancelled, PlaneSightError, without_secrets
from .. import child_process
from ..network import certificate_variables, proxy_variables
from ..processing.base import progress_of
from ..worker_client import CANCEL_CHECK_S, WORKER
from . import environment, steps

SEARCH_BASE_FILE = "model.safetensors"
"""ResNet-50, which the first search would otherwise download."""

_DOWNLOAD_STARTS = re.compile(r"Downloading (\S+) \(([\d.]+)([KMG])iB\)")
_DOWNLOAD_ENDS = re.compile(r"Downloaded (\S+)")
_UNITS_MB = {"K": 1 / 1024, "M": 1, "G": 1024}


class Installer:
    """One attempt. It may follow an interrupted one, whose downloads it reuses."""

    def __init__(self, feedback: QgsProcessingFeedback, wheels: Path | None = None) -> None:
        self._feedback = feedback
        self._progress = progress_of(feedback)
        self._wheels = wheels
        self._system = steps.System()
        self._folder = environment.environment_folder()
        self._home = self._folder.parent
        self._scratch = self._home / "downloads"
        self._log = self._home / "setup.log"

    def run(self) -> None:
        try:
            self._scratch.mkdir(parents=True, exist_ok=True)
            self._log.write_text("")
            self._install()
        except OSError as error:
            place = error.filename or self._home
            raise PlaneSightError(f"Set-up failed at {place}: {error.strerror}.") from None
        environment.choose_python(None)
        shutil.rmtree(self._scratch, ignore_errors=True)

    def _install(self) -> None:
        folder, receipt, wanted = (
            self._folder,
            environment.receipt_path(),
            environment.requirements(),
        )
        python = environment.python_of(folder)
        trust = certificate_variables(self._scratch / "certificates.pem")

        self._progress(0.01, "Fetching the installer")
        # This one command runs QGIS's own Python, which needs QGIS's own environment.
        command = steps.fetch_uv(self._system, self._scratch / "uv", self._wheels)
        self._run(command, {**os.environ, **proxy_variables(), **trust})
        uv = next(self._scratch.glob("uv/*/uv.exe" if os.name == "nt" else "uv/bin/uv"))
        variables = {
            **child_process.clean_environment(),
            **trust,
            "UV_CACHE_DIR": str(self._scratch / "cache"),
            "UV_PYTHON_INSTALL_DIR": str(self._home / "python"),
            "UV_HTTP_TIMEOUT": "300",
            "NO_COLOR": "1",
        }

        # An upgrade adds to a whole environment. Anything else may be damaged, and starts afresh.
        upgrading = python.is_file() and receipt.is_file() and receipt.read_text("utf-8") != wanted
        WORKER.stop()
        receipt.unlink(missing_ok=True)
        if not upgrading:
            self._progress(0.04, "Creating the environment")
            shutil.rmtree(folder, ignore_errors=True)
            self._run(
                [uv, *steps.create_environment(self._system, folder, self._wheels)], variables
            )

        self._progress(0.06, "Installing the libraries")
        command = steps.install_packages(self._system, folder, self._wheels, wanted.splitlines())
        self._run([uv, *command], variables, self._download_watcher())

        self._progress(0.9, "Trying the detector")
        try_backend(python, self._feedback)
        if self._wheels and (self._wheels / SEARCH_BASE_FILE).is_file():
            WORKER.run("fetch_base", {"folder": self._wheels}, self._progress, python=python)
        receipt.write_text(wanted, "utf-8")

    def _download_watcher(self) -> Callable[[str], None]:
        sizes_mb: dict[str, float] = {}
        done_mb = 0.0

        def watch(line: str) -> None:
            nonlocal done_mb
            if started := _DOWNLOAD_STARTS.search(line):
                sizes_mb[started[1]] = float(started[2]) * _UNITS_MB[started[3]]
            elif ended := _DOWNLOAD_ENDS.search(line):
                done_mb += sizes_mb.get(ended[1], 0)
            if total_mb := sum(sizes_mb.values()):
                activity = f"Downloaded {done_mb:,.0f} of {total_mb:,.0f} MB"
                self._progress(0.06 + 0.8 * done_mb / total_mb, activity)

        return watch

    def _run(
        self,
        command: steps.Command,
        variables: Mapping[str, str],
        watch: Callable[[str], None] = lambda line: None,
    ) -> None:
        lines = []
        with child_process.start(command, variables, subprocess.STDOUT) as process:
            for line in self._output_until_cancelled(process):
                lines.append(line)
                watch(line)
        with self._log.open("a", encoding="utf-8") as log:
            print(*lines, sep="\n", file=log)
        if self._feedback.isCanceled():
            raise Cancelled("Cancelled.")
        if process.returncode:
            raise PlaneSightError(f"Set-up failed: {cause_in(lines)} The log is {self._log}")

    def _output_until_cancelled(self, process: subprocess.Popen[bytes]) -> Iterator[str]:
        ended = threading.Event()

        def kill_on_cancel() -> None:
            while not ended.wait(CANCEL_CHECK_S):
                if self._feedback.isCanceled():
                    child_process.kill(process)

        threading.Thread(target=kill_on_cancel, daemon=True).start()
        try:
            for line in cast(IO[bytes], process.stdout):
                yield without_secrets(line.decode(errors="replace").rstrip())
        finally:
            ended.set()


def try_backend(python: Path, feedback: QgsProcessingFeedback) -> None:
    """Raises unless that interpreter can run the detector."""
    arguments = {"model": None, "device": "auto"}
    WORKER.run("warm_up", arguments, is_cancelled=feedback.isCanceled, python=python)


def cause_in(lines: list[str]) -> str:
    """Why pip or uv failed, in words that say what to do. Their last line is often a symptom."""
    causes = {
        "no module named pip": "QGIS's Python has no pip. Install it (python3-pip on Linux).",
        "no space left|not enough space": "the disk is full.",
        "certificate": "a certificate is not trusted. Add its authority in QGIS's options.",
        "proxy|tunnel": "the proxy refused or can't be reached. Check QGIS's network options.",
        "connection|dns error|timed out": "the package index can't be reached.",
    }
    for pattern, cause in causes.items():
        if re.search(pattern, "\n".join(lines), re.IGNORECASE):
            return cause
    first_error = next(
        (n for n, line in enumerate(lines) if re.match(r"(?i)\s*(error|×)", line)), -1
    )
    return " ".join(" ".join(lines[first_error:]).split())[:300].rstrip(".") + "."
