"""Seconds from a key to the next find in the real desktop: `python -m benchmarks.review`.

The result has 10,000 finds on the synthetic airfield, of which 5,000 already have a verdict.
"""

import json
import sys
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory

import numpy as np
import rasterio
import shapely
from planesight.backend.demo.airfield import write_airfield
from planesight.backend.outputs.files import write_layers
from planesight.backend.outputs.layer import Layer
from planesight.backend.protocol import AIRCRAFT_LAYER, SEARCHED_LAYER
from planesight.backend.verdict_rules import ACCEPTED, MEASURES, VERDICTS_FORMAT, VERDICTS_LAYER

from . import ROOT
from .processes import run
from .report import print_table

FINDS_ACROSS = 100
FINDS = FINDS_ACROSS**2


def measure() -> None:
    with TemporaryDirectory() as folder:
        image, result = Path(folder, "airfield.tif"), Path(folder, "result.gpkg")
        write_airfield(image)
        write_layers(result, _layers(image), overwrite=False)
        times = json.loads(run(sys.executable, ROOT / "scripts" / "time_review.py", image, result))
    rows = [["Step", "To the chip, median", "Slowest", "To the redrawn map, median"]]
    for name, steps in times.items():
        chip_s, map_s = zip(*steps, strict=True)
        rows.append([name, *(f"{s:.3f}" for s in (median(chip_s), max(chip_s), median(map_s)))])
    print_table(f"Reviewing {FINDS:,} finds, in seconds (target for the next find: 0.1)", rows)


def _layers(image: Path) -> list[Layer]:
    with rasterio.open(image) as raster:
        (west, south, east, north), crs_wkt = raster.bounds, raster.crs.to_wkt()
    x, y = np.meshgrid(*np.linspace((west, south), (east - 4, north - 4), FINDS_ACROSS).T)
    boxes = shapely.box(x, y, x + 4, y + 4).ravel()
    finds = {
        "score": np.random.default_rng(0).uniform(0.2, 1, FINDS),
        "source": np.full(FINDS, str(image), dtype=object),
        "acquired": np.full(FINDS, "2021-03-04", dtype="datetime64[D]"),
        "model": np.full(FINDS, "none", dtype=object),
        **{name: np.full(FINDS, 4.0) for name in MEASURES},
    }
    verdicts = {
        **finds,
        "verdict": np.full(FINDS, ACCEPTED, dtype=object),
        "decided": np.array([f"2021-03-05T12:00:00.{n:06}" for n in range(FINDS)], dtype=object),
        "format": np.full(FINDS, VERDICTS_FORMAT),
    }
    ground = np.array([shapely.box(west, south, east, north)])
    return [
        Layer(AIRCRAFT_LAYER, "Polygon", boxes, finds, crs_wkt),
        Layer(SEARCHED_LAYER, "Polygon", ground, {k: v[:1] for k, v in finds.items()}, crs_wkt),
        Layer(
            VERDICTS_LAYER, "Polygon", boxes[::2], {k: v[::2] for k, v in verdicts.items()}, crs_wkt
        ),
    ]


if __name__ == "__main__":
    measure()
