"""The command, installed outside the checkout. Its libraries are borrowed, not installed again."""

import os
import shutil
import subprocess
import sys
import sysconfig
from pathlib import Path
from zipfile import ZipFile

import pytest

ROOT = Path(__file__).resolve().parents[2]
PIP = [sys.executable, "-m", "pip", "--quiet", "--no-cache-dir"]
OFFLINE = ["--no-deps", "--no-index", "--no-build-isolation"]


@pytest.fixture(scope="module")
def repository(tmp_path_factory):
    """The package's files as they are now, committed to a repository of their own."""
    folder = tmp_path_factory.mktemp("repository")
    for name in ("backend", "plugin", "resources"):
        shutil.copytree(ROOT / name, folder / name, ignore=shutil.ignore_patterns("__pycache__"))
    for name in ("__init__.py", "pyproject.toml", "LICENSE"):
        shutil.copy(ROOT / name, folder)
    git = ["git", "-C", folder, "-c", "user.name=test", "-c", "user.email=test@localhost"]
    for arguments in (["init", "-q"], ["add", "."], ["commit", "-qm", "All"]):
        subprocess.run([*git, *arguments], check=True)
    return folder


@pytest.fixture(scope="module")
def wheel(repository, tmp_path_factory):
    folder = tmp_path_factory.mktemp("wheel")
    subprocess.run([*PIP, "wheel", *OFFLINE, "--wheel-dir", folder, repository], check=True)
    return next(folder.glob("*.whl"))


def test_the_wheel_holds_every_file_of_the_backend(repository, wheel):
    files = [*repository.glob("backend/**/*"), *repository.glob("resources/models/*")]
    expected = {f"planesight/{path.relative_to(repository)}" for path in files if path.is_file()}
    packed = {name for name in ZipFile(wheel).namelist() if name.startswith("planesight/")}
    assert packed == {"planesight/__init__.py", *expected}


@pytest.mark.parametrize("origin", ["wheel", "git"])
def test_the_installed_command_detects_aircraft(
    origin, repository, wheel, airfield, assert_on_the_aircraft, tmp_path
):
    environment = tmp_path / "environment"
    subprocess.run([sys.executable, "-m", "venv", "--without-pip", environment], check=True)
    # A folder named in a .pth file has its own .pth files ignored, the editable checkout's too.
    libraries = next(environment.glob("lib/*/site-packages"))
    (libraries / "borrowed.pth").write_text(sysconfig.get_path("purelib"))
    python = environment / "bin" / "python"
    package = wheel if origin == "wheel" else f"git+{repository.as_uri()}"
    subprocess.run(
        [python, *PIP[1:], "install", *OFFLINE, "--ignore-installed", package], check=True
    )

    outside = {"cwd": tmp_path, "env": {**os.environ, "PYTHONPATH": ""}}
    where = [python, "-c", "import planesight; print(planesight.__file__)"]
    assert subprocess.check_output(where, text=True, **outside).startswith(str(libraries))
    command = [environment / "bin" / "planesight", "detect", airfield[0], "--out", "found.gpkg"]
    subprocess.run(command, check=True, **outside)
    assert_on_the_aircraft(tmp_path / "found.gpkg")
