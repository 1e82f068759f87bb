"""Child processes that inherit nothing harmful from QGIS and leave nothing behind."""

from __future__ import annotations

import os
import signal
import subprocess  # nosec B404  # only ever given argument lists, never a shell
import sys
from collections.abc import Mapping, Sequence
from contextlib import suppress
from pathlib import Path

from qgis.core import QgsApplication

from .network import proxy_variables

# These point at QGIS's own Python, GDAL, PROJ and Qt, whose versions differ from the backend's.
_QGIS_VARIABLES = (
    "PYTHON",
    "PROJ_",
    "GDAL_DATA",
    "GDAL_DRIVER_PATH",
    "GEOTIFF_CSV",
    "QT_",
    "QGIS_",
    "CONDA_",
    "VIRTUAL_ENV",
)
_SEARCH_PATHS = ("PATH", "LD_LIBRARY_PATH", "DYLD_LIBRARY_PATH", "DYLD_FRAMEWORK_PATH")
_SYSTEM_ROOTS = (Path("/"), Path("/usr"), Path("/usr/local"))


def clean_environment() -> dict[str, str]:
    """QGIS's environment without its libraries and data folders, and with its proxy."""
    variables = {
        name: value for name, value in os.environ.items() if not name.startswith(_QGIS_VARIABLES)
    }
    for name in variables.keys() & _SEARCH_PATHS:
        folders = variables[name].split(os.pathsep)
        variables[name] = os.pathsep.join(f for f in folders if not _belongs_to_qgis(Path(f)))
    return {**variables, **proxy_variables()}


def _belongs_to_qgis(folder: Path) -> bool:
    prefix = Path(QgsApplication.prefixPath())
    # OSGeo4W keeps QGIS in <root>/apps/qgis, and the libraries that it shares in <root>/bin.
    root = prefix.parents[1] if prefix.parent.name == "apps" else prefix
    return root.is_absolute() and root not in _SYSTEM_ROOTS and folder.is_relative_to(root)


def start(
    command: Sequence[str | Path], environment: Mapping[str, str], stderr: int = subprocess.PIPE
) -> subprocess.Popen[bytes]:
    """Starts a command in a process group of its own, so that Ctrl-C reaches only QGIS."""
    flags = 0
    if sys.platform == "win32":
        flags = subprocess.CREATE_NEW_PROCESS_GROUP | subprocess.CREATE_NO_WINDOW
    return subprocess.Popen(  # nosec B603
        [str(part) for part in command],
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        stderr=stderr,
        env=environment,
        creationflags=flags,
        start_new_session=True,
    )


def kill(process: subprocess.Popen[bytes]) -> None:
    """Ends a process from `start` together with its own children, and waits for it."""
    if process.poll() is None:
        if sys.platform == "win32":
            # A virtual environment's python.exe is a launcher, whose child does the work.
            start(["taskkill", "/F", "/T", "/PID", str(process.pid)], os.environ).communicate()
        else:
            with suppress(ProcessLookupError, PermissionError):  # it has just ended by itself
                os.killpg(process.pid, signal.SIGKILL)
    process.wait()
