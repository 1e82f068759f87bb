"""Draws the tutorial's imagery, a synthetic airfield on two dates: `draw_dates.py FOLDER`."""

import sys
from pathlib import Path

from planesight.backend.demo.airfield import write_airfield

AWAY_ON = {"2024-05-01": {1, 9, 17}, "2024-05-08": {4, 7, 14, 23}}


def draw_dates(folder: Path) -> list[Path]:
    folder.mkdir(parents=True, exist_ok=True)
    paths = [folder / f"synthetic-{day}.tif" for day in AWAY_ON]
    for seed, (path, away) in enumerate(zip(paths, AWAY_ON.values(), strict=True)):
        write_airfield(path, seed, away)
    return paths


if __name__ == "__main__":
    print(*draw_dates(Path(sys.argv[1])), sep="\n")
