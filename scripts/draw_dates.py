"""Draws the tutorial's imagery, a synthetic airfield on two dates: `draw_dates.py FOLDER`."""

import sys
from pathlib import Path

from planesight.backend.demo.airfield import write_airfield

DATES = ("2024-05-01", "2024-05-08")


def draw_dates(folder: Path) -> list[Path]:
    folder.mkdir(parents=True, exist_ok=True)
    paths = [folder / f"synthetic-{day}.tif" for day in DATES]
    for seed, path in enumerate(paths):
        write_airfield(path, seed)
    return paths


if __name__ == "__main__":
    print(*draw_dates(Path(sys.argv[1])), sep="\n")
