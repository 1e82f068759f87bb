"""Compare, Count and Report on large results: `python -m benchmarks.analysis`."""

import time
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np
import shapely
from numpy.typing import NDArray
from planesight.backend.demo.airfield import CRS, write_airfield
from planesight.backend.outputs.files import write_layers
from planesight.backend.outputs.layer import Layer

from .processes import PLANESIGHT, run
from .report import print_table

FINDS = 100_000
AIRFIELDS = 1000
_CORNER = np.array([300_000.0, 5_000_000.0])
_PITCH_M = 3000

Table = NDArray[np.float64]
"""A row for each aircraft: x, y, wingspan and the number of its scene."""


def measure() -> None:
    """Print the time of each whole command, from its start to its written file."""
    rows = [("Command", "Input", "Seconds", "Outcome")]
    with TemporaryDirectory(prefix="planesight-") as scratch:
        folder = Path(scratch)
        before, after, zones = (folder / f"{name}.gpkg" for name in ("before", "after", "zones"))

        def timed(case: str, *arguments: str | Path, out: str, line: int = 1) -> None:
            start = time.perf_counter()
            said = run(PLANESIGHT, *arguments, "--overwrite", "--out", folder / out)
            outcome = " ".join(said.splitlines()[line].split()) if line else ""
            rows.append((str(arguments[0]), case, f"{time.perf_counter() - start:.1f}", outcome))

        for case, scenes in (("one scene", 1), (f"{AIRFIELDS:,} scenes", AIRFIELDS)):
            grounds = _write_dates(before, after, scenes)
            case = f"{FINDS:,} finds a side, in {case}"
            timed(case, "compare", before, after, out=f"changes-{scenes}.gpkg")
        write_layers(zones, [Layer("zones", "Polygon", grounds, {}, CRS)], overwrite=True)
        case = f"both of the last, in {AIRFIELDS:,} zones"
        timed(case, "count", before, after, "--zones", zones, out="counts.gpkg", line=0)
        timed("the same, with no imagery", "report", before, after, out="large.html", line=2)

        drawn = write_airfield(raster := folder / "airfield.tif")
        table = np.array([(each.x, each.y, each.wingspan_m, 0) for each in drawn])
        ground = shapely.buffer([shapely.multipoints(table[:, :2]).envelope], 40)
        _write(before, table, ground, "2024-05-01", [str(raster)])
        timed("the synthetic airfield", "report", before, out="small.html", line=2)
    print_table("Analysis (target: Compare under 10 s; 5% of the aircraft really moved)", rows)


def _write_dates(before: Path, after: Path, scenes: int) -> NDArray[Any]:
    """Airfields with 60 airliners and 40 identical light aircraft in rows. Returns their ground.

    By the later date a twentieth have moved, and each scene is 7 m off in a direction of its own.
    """
    random = np.random.default_rng(0)
    stands = [(80 * (n % 15), 200 * (n // 15), 0) for n in range(60)]
    stands += [(13 * (n % 20), 900 + 30 * (n // 20), 11) for n in range(40)]
    corners = _CORNER + _PITCH_M * np.column_stack(np.divmod(np.arange(AIRFIELDS), 32))
    airfield, stand = np.divmod(np.arange(FINDS), len(stands))
    table = np.column_stack([np.array(stands, dtype=float)[stand], airfield % scenes])
    table[:, :2] += corners[airfield]
    table[:, 2] = np.where(table[:, 2], table[:, 2], random.choice([28, 34, 35, 60], FINDS))
    each = shapely.box(*(corners - 200).T, *(corners + 1400).T)
    grounds = each if scenes > 1 else np.array([shapely.multipolygons(each).envelope])
    sources = [f"scene-{number}.tif" for number in range(scenes)]
    _write(before, table, grounds, "2024-05-01", sources)

    turns = random.uniform(0, 2 * np.pi, scenes)[airfield % scenes]
    table[:, :2] += 7 * np.column_stack([np.cos(turns), np.sin(turns)])
    table[:, :3] += random.normal(0, 0.5, (FINDS, 3))
    table[::20, :2] += np.where(table[::20, 2:3] > 15, (0, 100), (0, 150))  # to empty ground
    _write(after, table, grounds, "2024-06-01", [f"later-{source}" for source in sources])
    return np.asarray(each)


def _write(path: Path, table: Table, grounds: NDArray[Any], day: str, sources: list[str]) -> None:
    def origins(scenes: NDArray[np.intp]) -> dict[str, NDArray[Any]]:
        names = np.array(sources, dtype=object)[scenes]
        return {"source": names, "acquired": np.full(len(scenes), day, "datetime64[D]")}

    centres, spans_m, ones = table[:, :2], table[:, 2], np.ones(len(table))
    shapes = shapely.box(*(centres.T - spans_m / 2), *(centres.T + spans_m / 2))
    columns = {"score": 0.9 * ones, "length_m": spans_m, "wingspan_m": spans_m, "heading_deg": ones}
    layers = [
        Layer("aircraft", "Polygon", shapes, columns | origins(table[:, 3].astype(int)), CRS),
        Layer("searched", "MultiPolygon", grounds, origins(np.arange(len(grounds))), CRS),
    ]
    path.unlink(missing_ok=True)
    write_layers(path, layers, overwrite=False)


if __name__ == "__main__":
    measure()
