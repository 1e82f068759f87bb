"""Which Python runs the backend."""

from __future__ import annotations

import os
import re
import sys
from pathlib import Path

from qgis.core import QgsSettings
from qgis.PyQt.QtCore import QStandardPaths

from ...backend.protocol import PlaneSightError
from .. import PLUGIN_FOLDER

PYTHON_VARIABLE = "PLANESIGHT_PYTHON"
PYTHON_SETTING = "planesight/python"
PYPROJECT = PLUGIN_FOLDER / "pyproject.toml"


def environment_folder() -> Path:
    """Outside the plugin, which an upgrade replaces, and the profile, which may roam."""
    data = QStandardPaths.writableLocation(QStandardPaths.StandardLocation.GenericDataLocation)
    return Path(data) / "planesight" / "backend"


def python_of(environment: Path, platform: str = sys.platform) -> Path:
    """The interpreter of a virtual environment."""
    return environment / ("Scripts/python.exe" if platform == "win32" else "bin/python")


def requirements() -> str:
    """What this version of the plugin needs, one package a line."""
    listed = PYPROJECT.read_text("utf-8").partition("\ndependencies = [")[2].partition("\n]")[0]
    return "\n".join(re.findall(r'"(.+)"', listed))


def receipt_path() -> Path:
    """Holds the requirements of a set-up that ran to its end."""
    return environment_folder() / "installed.txt"


def choose_python(python: Path | None) -> None:
    """Remembers the user's own interpreter. None goes back to the one that Set up builds."""
    QgsSettings().setValue(PYTHON_SETTING, str(python or ""))


def backend_python() -> Path:
    """The user's own interpreter, else the one from Set up. Raises if that is not ready."""
    if own := os.environ.get(PYTHON_VARIABLE) or QgsSettings().value(PYTHON_SETTING, ""):
        if not Path(own).is_file():
            raise PlaneSightError(f"The Python chosen for PlaneSight does not exist: {own}")
        return Path(own)
    python, receipt = python_of(environment_folder()), receipt_path()
    if not receipt.is_file():
        raise NotSetUp("PlaneSight is not set up yet: open its panel in QGIS and press Set up.")
    if not python.is_file() or receipt.read_text("utf-8") != requirements():
        raise PlaneSightError(
            "PlaneSight or QGIS has changed since set-up: press Set up in PlaneSight's panel."
        )
    return python


class NotSetUp(PlaneSightError):
    """Set up has never run to its end, and the user has chosen no Python."""
