"""Installs the QGIS that the tests run in, from conda-forge: `install_qgis.py FOLDER`."""

import asyncio
import sys
from pathlib import Path

from rattler import VirtualPackage, install, solve

PACKAGES = ("qgis=3.44", "python=3.12", "pip", "pytest", "pytest-qt")


async def install_qgis(folder: Path) -> None:
    records = await solve(["conda-forge"], PACKAGES, virtual_packages=VirtualPackage.detect())
    await install(records, folder.resolve(), show_progress=sys.stderr.isatty())


if __name__ == "__main__":
    print("Installing QGIS from conda-forge (about 650 MB to download)", flush=True)
    asyncio.run(install_qgis(Path(sys.argv[1])))
