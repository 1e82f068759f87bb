"""Packs the QGIS plugin: `build_zip.py FILE.zip`. Needs only the standard library."""

import sys
from pathlib import Path
from zipfile import ZIP_DEFLATED, ZipFile

ROOT = Path(__file__).resolve().parents[1]
CONTENTS = (
    "LICENSE",
    "README.md",
    "__init__.py",
    "metadata.txt",
    "pyproject.toml",  # Set up reads the dependencies from it
    "backend/**/*.py",
    "backend/analysis/templates/*",
    "plugin/**/*.py",
    "resources/*/*",
)


def build_zip(destination: Path) -> None:
    destination.parent.mkdir(parents=True, exist_ok=True)
    with ZipFile(destination, "w", ZIP_DEFLATED, strict_timestamps=False) as archive:
        for pattern in CONTENTS:
            for path in sorted(ROOT.glob(pattern)):
                archive.write(path, "planesight" / path.relative_to(ROOT))
    print(f"{destination}: {destination.stat().st_size / 1e6:.1f} MB")


if __name__ == "__main__":
    build_zip(Path(sys.argv[1]))
