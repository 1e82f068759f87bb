"""Whether a search finds a place again: shifted and turned, and on other dates."""

import json
from pathlib import Path
from tempfile import TemporaryDirectory

import cv2
import numpy as np
import shapely
from planesight.backend import Area, add_to_gallery, find_similar
from planesight.backend.outputs.reading import read_layer
from planesight.backend.retrieval.hits import HITS_LAYER

from .report import print_table
from .scenes import Data

QUERIES = 300
TOP = 5
_SCENES = 12  # of some 455 tiles each
_TERMINAL = shapely.box(860, -715, 1485, -145)  # the main hall in airbus-a1


def measure(data: Data) -> None:
    """Print both results."""
    dates = sorted(data.aircraft.glob("val/airbus-a?.jpg"))
    scenes = {dates[0]: 0.5, data.aircraft / "val" / "airbus-b1.jpg": 0.5}
    for image in json.loads((data.aircraft / "train" / "labels.json").read_text())["images"]:
        if image["file_name"].startswith("airbus-") and len(scenes) < _SCENES:
            scenes[data.aircraft / "train" / image["file_name"]] = image["gsd_m"]
    with TemporaryDirectory() as name:
        folder = Path(name)
        gallery = folder / "gallery.gpkg"
        for scene, gsd_m in scenes.items():
            add_to_gallery(gallery, [scene], gsd_m=gsd_m)
        rows = [("Query", "Found"), _shifted_and_turned(gallery, folder)]
        add_to_gallery(gallery, dates[1:], gsd_m=0.5)
        rows.append(_on_other_dates(gallery, dates, folder))
    print_table("A place is found again (target: 90%)", rows)


def _shifted_and_turned(gallery: Path, folder: Path) -> tuple[str, str]:
    """A query counts if a hit of its own scene covers the middle of what it shows."""
    tiles, random = read_layer(gallery, "tiles"), np.random.default_rng(0)
    pictures = {source: np.asarray(cv2.imread(source)) for source in set(tiles.columns["source"])}
    wanted: dict[str, tuple[str, shapely.Point]] = {}
    for at in random.permutation(len(tiles.geometries)):
        source, (left, bottom, right, top) = (
            tiles.columns["source"][at],
            tiles.geometries[at].bounds,
        )
        if Path(source).parent.name != "val":
            continue  # The retriever has trained on the others, so they only distract.
        side, (heading, turn) = round(right - left), random.uniform(0, 2 * np.pi, 2)
        middle = np.array([left + right, -top - bottom]) / 2
        middle += side / 4 * np.array([np.cos(heading), np.sin(heading)])
        axes = np.array([[np.cos(turn), -np.sin(turn)], [np.sin(turn), np.cos(turn)]])
        reach = np.abs(axes).sum(axis=1) * side / 2
        if (middle < reach).any() or (middle + reach > pictures[source].shape[1::-1]).any():
            continue  # It would show ground beyond the scene's edge.
        to_scene = np.column_stack([axes, middle - axes @ (side / 2, side / 2)])
        flags = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
        query = str(folder / f"{at}.jpg")
        cv2.imwrite(query, cv2.warpAffine(pictures[source], to_scene, (side, side), flags=flags))
        wanted[query] = source, shapely.Point(middle * (1, -1))
        if len(wanted) == QUERIES:
            break
    hits = read_layer(find_similar(gallery, wanted, folder / "a.gpkg", top=TOP).out, HITS_LAYER)
    found = {
        query
        for query, source, shape in zip(
            hits.columns["query"], hits.columns["source"], hits.geometries, strict=True
        )
        if source == wanted[query][0] and shape.covers(wanted[query][1])
    }
    what = f"{QUERIES} tiles of {len(tiles.geometries):,}, shifted by a quarter and turned"
    return what, f"{len(found) / QUERIES:.1%} in the top {TOP}"


def _on_other_dates(gallery: Path, dates: list[Path], folder: Path) -> tuple[str, str]:
    area = Area(_TERMINAL.wkt)
    summary = find_similar(gallery, dates[:1], folder / "b.gpkg", area=area, top=100, previews=True)
    ranks: dict[str, int] = {}
    for rank, hit in enumerate(summary.previews, start=1):
        if shapely.from_wkt(hit.wkt).covers(_TERMINAL.centroid):
            ranks.setdefault(hit.source, rank)
    listed = ", ".join(str(ranks.get(str(date), "none")) for date in dates[1:])
    return (
        f"The terminal of airbus-a1, among {summary.tiles:,}",
        f"on the other dates at ranks {listed}",
    )
