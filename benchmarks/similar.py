"""Speed of similar-scene search: indexing, a warm query, and a million entries beside FAISS."""

import json
import resource
import statistics
import sys
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import shapely
from planesight.backend import Area, add_to_gallery, find_similar
from planesight.backend.demo.airfield import TRANSFORM
from planesight.backend.retrieval.catalogue import catalogue_of
from planesight.backend.retrieval.gallery import open_gallery
from planesight.backend.retrieval.tiling import Tiling, corners_of

from . import ROOT
from .processes import run, seconds
from .report import print_table
from .scenes import Data, airport

ENTRIES = 1_000_000
TOP = 24
_RUNS = 9
_SPOT = Area(shapely.box(*(TRANSFORM * (900, 700)), *(TRANSFORM * (1450, 150))).wkt)


def measure(data: Data, with_qgis: bool = True) -> None:
    """Print a table of each."""
    scene, pictures = airport(data, 2560, 2560), sorted(data.aircraft.parent.glob("ucm/*/*"))[::5]
    with TemporaryDirectory() as folder:
        gallery = Path(folder, "gallery.gpkg")
        add_to_gallery(gallery, pictures[:1], device="cpu")  # loads the model
        rows = [("Work", "Measured", "Target")]
        for name, sources in (("a 2560 px airport", [scene]), ("256 px JPEGs", pictures[1:])):
            rows.append(
                (f"Adding {name}", f"{_tiles_a_second(gallery, sources):.0f} tiles/s", "100")
            )
        query_s = statistics.median(seconds(partial(_search, gallery, scene), _RUNS))
        rows.append(("A warm query, from Python, with thumbnails", f"{query_s:.2f} s", ""))
        if with_qgis:
            output = run(sys.executable, ROOT / "scripts" / "time_search.py", gallery, scene)
            rows.append(("The dock, from the drag to thumbnails", f"{float(output):.2f} s", "0.3"))
        print_table("Similar scenes on the CPU", rows)

        _fill(gallery)
        rows = [("Search", "Milliseconds", "Peak MiB of the process")]
        for name in ("PlaneSight", "FAISS"):
            lines = run(sys.executable, "-m", "benchmarks.similar", name, gallery, scene)
            for what, taken_s, peak_mib in map(json.loads, lines.splitlines()):
                rows.append((what, f"{1000 * taken_s:.0f}", f"{peak_mib:.0f}"))
        print_table(f"The best {TOP} of {ENTRIES:,} entries (targets: 50 ms, 1,024 MiB)", rows)


def _tiles_a_second(gallery: Path, sources: list[Path]) -> float:
    added = []
    (taken_s,) = seconds(lambda: added.append(add_to_gallery(gallery, sources, device="cpu")), 1)
    return added[0].new_tiles / taken_s


def _search(gallery: Path, scene: Path) -> None:
    with TemporaryDirectory() as folder:
        out = Path(folder, "hits.gpkg")
        find_similar(gallery, [scene], out, area=_SPOT, top=TOP, previews=True, device="cpu")


def _fill(gallery: Path) -> None:
    """Pads a gallery with one huge raster, whose tiles are its own vectors with noise added."""
    tiling, random = Tiling(2**17, 2**17, ((256, 256),), (2**14, 2**14)), np.random.default_rng(0)
    with open_gallery(gallery) as opened, opened.writing():
        real = catalogue_of(opened).vectors
        source = opened.add_source("padding")
        scan = opened.database.execute(
            "INSERT INTO gpkgext_scans (source, part, recipe, settings) VALUES (?, '', '', 'null')",
            [source],
        ).lastrowid
        left = ENTRIES - len(real)
        for piece in range(tiling.pieces):
            corners = corners_of(tiling.boxes(piece)[:left])
            left -= len(corners)
            vectors = random.choice(real, len(corners))
            vectors += 0.05 * random.standard_normal(vectors.shape, np.float32)
            vectors /= np.linalg.norm(vectors, axis=1, keepdims=True)
            opened.database.executemany(
                "INSERT INTO gpkgext_entries VALUES (NULL, ?, ?, ?, ?, 128, ?, ?)",
                (
                    (source, scan, piece, number, box.tobytes(), vector.tobytes())
                    for number, (box, vector) in enumerate(zip(corners, vectors, strict=True))
                ),
            )
        opened.rows(
            "INSERT INTO gpkgext_details SELECT id, x'', x'' FROM gpkgext_entries WHERE scan = ?",
            scan,
        )


def _time_a_million(name: str, gallery: Path, scene: Path) -> None:
    """Runs in a process of its own, for the sake of its peak memory. No query is repeated."""
    with open_gallery(gallery) as opened, opened.reading():
        catalogue = catalogue_of(opened)
    queries, none = iter(catalogue.vectors[: 4 * _RUNS].reshape(_RUNS, 4, -1)), np.empty(0, np.intp)

    def report(what: str, times_s: list[float]) -> None:
        peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
        peak_mib = peak / (2**20 if sys.platform == "darwin" else 2**10)
        print(json.dumps([what, statistics.median(times_s), peak_mib]))

    if name == "FAISS":
        import faiss

        index = faiss.IndexFlatL2(catalogue.vectors.shape[1])
        index.add(catalogue.vectors)
        times_s = seconds(lambda: index.search(next(queries)[:1], TOP), _RUNS)
        return report("FAISS's flat index: nearest tiles only, on a copy of the vectors", times_s)
    times_s = seconds(lambda: catalogue.rank(next(queries), TOP, none, none, none), _RUNS)
    report("PlaneSight: ranking, with overlapping tiles merged", times_s)
    report(
        "PlaneSight: the whole query, with the model", seconds(partial(_search, gallery, scene), 3)
    )


if __name__ == "__main__":
    _time_a_million(sys.argv[1], Path(sys.argv[2]), Path(sys.argv[3]))
