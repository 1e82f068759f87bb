"""Starts the real QGIS desktop in a fresh profile, with the plugin installed from its ZIP."""

import json
import os
import subprocess
import sys
from collections.abc import Mapping
from pathlib import Path
from typing import Any
from zipfile import ZipFile

SCRIPTS = Path(__file__).resolve().parent
IN_QGIS = SCRIPTS / "in-qgis"
REPORT_MARK = "report: "

# With the news feed, the update check and font downloads off, QGIS makes no requests.
SETTINGS = r"""
[core]
httpsfeedqgisorg\disabled=true
NewsFeed\httpsfeedqgisorg\disabled=true

[app]
fontPointSize=10

[fonts]
downloadMissingFonts=false

[plugin-manager]
automatically-check-for-updates=false

[PythonPlugins]
planesight=true
"""


def install_plugin(folder: Path) -> Path:
    """Makes the folder a home of QGIS profiles, whose default one has the plugin enabled."""
    profile, archive = folder / "profiles" / "default", folder / "planesight.zip"
    build = [sys.executable, str(SCRIPTS / "build_zip.py"), str(archive)]
    subprocess.run(build, check=True, stdout=subprocess.DEVNULL)
    with ZipFile(archive) as plugin:
        plugin.extractall(profile / "python" / "plugins")
    (profile / "QGIS").mkdir()
    (profile / "QGIS" / "QGIS3.ini").write_text(SETTINGS)
    return folder


def run_desktop(profiles: Path, script: Path, variables: Mapping[str, str]) -> list[Any]:
    """Runs a script in the desktop, and returns what it reported. See `in_desktop.py`."""
    options = ["--nologo", "--noversioncheck", "--profiles-path", str(profiles)]
    environment = {
        "DISPLAY": ":0",  # QGIS insists on the variable, even where it draws off screen
        **os.environ,
        **variables,
        "PYTHONPATH": str(SCRIPTS),
    }
    command = [str(IN_QGIS), "qgis", *options, "--code", str(script)]
    done = subprocess.run(command, env=environment, capture_output=True, text=True, timeout=1800)
    if done.returncode:
        raise RuntimeError(f"QGIS ended with status {done.returncode}:\n{done.stderr[-4000:]}")
    lines = [line for line in done.stdout.splitlines() if line.startswith(REPORT_MARK)]
    return [json.loads(line.removeprefix(REPORT_MARK)) for line in lines]
