"""The commands that build the backend's environment on each system."""

from __future__ import annotations

import shutil
import sys
from dataclasses import dataclass
from pathlib import Path

from ...backend.protocol import PlaneSightError
from .environment import python_of

UV_REQUIREMENT = "uv>=0.11"
OWN_PYTHON_VERSION = "3.12"
OLDEST_BACKEND_PYTHON = (3, 10)

Command = list["str | Path"]


@dataclass(frozen=True)
class System:
    """The facts about this computer that set-up depends on."""

    platform: str = sys.platform
    executable: Path = Path(sys.executable)
    prefix: Path = Path(sys.base_prefix)
    python_version: tuple[int, int] = sys.version_info[:2]
    has_nvidia_gpu: bool = shutil.which("nvidia-smi") is not None

    def qgis_python(self) -> Path:
        """QGIS's interpreter as a program. `sys.executable` is often QGIS itself."""
        versioned = "python{}.{}".format(*self.python_version)
        beside = self.executable.parent
        candidates = [self.executable] if self.executable.name.startswith("python") else []
        if self.platform == "win32":
            candidates += [self.prefix / "python.exe", beside / "python.exe"]
        else:
            folders = (self.prefix / "bin", beside / "bin", beside)
            candidates += [f / name for f in folders for name in (versioned, "python3", "python")]
        for candidate in candidates:
            if candidate.is_file():
                return candidate
        raise PlaneSightError("QGIS's own Python was not found. Choose an existing Python instead.")

    def downloads_python(self) -> bool:
        """On Windows and macOS, QGIS's Python works only among QGIS's own libraries."""
        return self.platform != "linux" or self.python_version < OLDEST_BACKEND_PYTHON

    def download_gb(self) -> float:
        """Roughly. Most of it is NVIDIA's libraries, which PyTorch for Linux always brings."""
        return 3.0 if self.platform == "linux" or self.has_nvidia_gpu else 0.4


def fetch_uv(system: System, tools: Path, wheels: Path | None) -> Command:
    """Puts uv in a folder of ours. QGIS's own packages are left alone."""
    pip: Command = [system.qgis_python(), "-m", "pip", "install", "--disable-pip-version-check"]
    return [*pip, "--no-input", "--upgrade", "--target", tools, *_offline(wheels), UV_REQUIREMENT]


def create_environment(system: System, folder: Path, wheels: Path | None) -> Command:
    """uv's arguments for an empty environment."""
    python: Command = ["--python", system.qgis_python()]
    if system.downloads_python():
        # Offline, uv looks for a Python of that version that is already installed.
        python = ["--python", OWN_PYTHON_VERSION, "--offline" if wheels else "--managed-python"]
    return ["venv", "--no-project", *python, folder]


def install_packages(
    system: System, folder: Path, wheels: Path | None, packages: list[str]
) -> Command:
    """uv's arguments for the backend's libraries."""
    # On Windows, only PyTorch's own index has the build for GPUs.
    needs_gpu_index = system.platform == "win32" and system.has_nvidia_gpu and not wheels
    index = ["--torch-backend", "auto"] if needs_gpu_index else _offline(wheels)
    python = python_of(folder, system.platform)
    return ["pip", "install", "--python", python, "--only-binary", ":all:", *index, *packages]


def _offline(wheels: Path | None) -> list[str]:
    # As a URL, because pip and uv split some path options at spaces.
    return ["--no-index", "--find-links", wheels.resolve().as_uri()] if wheels else []
