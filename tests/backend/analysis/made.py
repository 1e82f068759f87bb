"""Results with known aircraft, in metres east and north of one corner of the map."""

from collections import Counter

import numpy as np
import shapely
from planesight.backend import compare, count
from planesight.backend.outputs.files import write_layers
from planesight.backend.outputs.layer import Layer
from planesight.backend.outputs.reproject import in_crs
from shapely.affinity import rotate, translate

from tests.backend.rasters import read_layer

UTM = "EPSG:32631"
HOME = UTM, (500_000, 6_000_000)
# At 52° N the antimeridian is 705,929 m east in zone 60: it crosses the ground at x = 429.
ANTIMERIDIAN = "EPSG:32660", (705_500, 5_765_100)
GROUND = shapely.box(0, 0, 1000, 600)


def plane(x, y, span=34.0, length=None, heading=0.0, score=0.9):
    return x, y, span, 1.1 * span if length is None else length, heading, score


def fleet():
    """Airliners on stands, and a row of light aircraft."""
    spans = (34, 34, 60, 28, 34, 64, 34, 45)
    stands = [plane(80 + 110 * n, 400, span, heading=180) for n, span in enumerate(spans)]
    return stands + [plane(150 + 14 * n, 200, 11, 8) for n in range(12)]


def shifted(planes, east, north, noise=0.0):
    jitter = np.random.default_rng(0).normal(0, noise, (len(planes), 2))
    return [
        (x + east + dx, y + north + dy, *rest)
        for (x, y, *rest), (dx, dy) in zip(planes, jitter, strict=True)
    ]


def scene(planes, day="2024-05-01", ground=GROUND, source=None, threshold=0.5, gsd_m=0.5):
    about = {"source": source or f"/imagery/{day}.tif", "acquired": day, "model": "made"}
    return planes, ground, about, {"threshold": threshold, "gsd_m": gsd_m}


def outline(x, y, span, length, heading=0.0, score=None):
    span, length, heading = np.nan_to_num([span, length, heading], nan=20)
    box = shapely.box(x - span / 2, y - length / 2, x + span / 2, y + length / 2)
    return rotate(box, -heading)


def placed(shapes, where=HOME, crs=None):
    own, corner = where
    moved = np.array([translate(shape, *corner) for shape in shapes], dtype=object)
    return in_crs(moved, own, crs) if crs else moved


def columns_of(rows, names):
    kinds = {"acquired": "datetime64[D]", **dict.fromkeys(("source", "model", "verdict"), object)}
    return {name: np.array([row[name] for row in rows], kinds.get(name, float)) for name in names}


def result(path, *scenes, where=HOME, crs=None, points=False, measured=True):
    """Writes the scenes as `detect` would."""
    measures = "wingspan_m", "length_m", "heading_deg", "score"
    finds = [(each, about) for planes, _, about, _ in scenes for each in planes]
    rows = [{**dict(zip(measures, each[2:], strict=True)), **about} for each, about in finds]
    rows = rows if measured else [row | {"wingspan_m": None, "length_m": None} for row in rows]
    shapes = placed([outline(*each) for each, _ in finds], where, crs)
    names, crs_wkt = ("source", "acquired", "model"), crs or where[0]
    aircraft = Layer(
        "aircraft",
        "Point" if points else "Polygon",
        shapely.centroid(shapes) if points else shapes,
        columns_of(rows, (*measures, *names)),
        crs_wkt,
    )
    grounds = placed([shapely.segmentize(ground, 100) for _, ground, _, _ in scenes], where, crs)
    rows = [{**about, **settings} for _, _, about, settings in scenes]
    columns = columns_of(rows, (*names, "threshold", "gsd_m"))
    if measured:
        columns["area_km2"] = np.array([ground.area / 1e6 for _, ground, _, _ in scenes])
    write_layers(
        path, [aircraft, Layer("searched", "MultiPolygon", grounds, columns, crs_wkt)], True
    )
    return path


def review(path, about, **said):
    """Adds verdicts, such as `rejected=[plane]`, on a scene."""
    given = [(word, each) for word, planes in said.items() for each in planes]
    rows = [
        {"verdict": word, **about[2], "wingspan_m": each[2], "length_m": each[3]}
        | {"heading_deg": each[4], "score": None, "format": 1}
        for word, each in given
    ]
    columns = columns_of(rows, rows[0]) | {"decided": np.full(len(rows), "2025", object)}
    shapes = placed([outline(*each) for _, each in given])
    write_layers(path, [Layer("verdicts", "Polygon", shapes, columns, UTM)], True)


def zones(path, named, where=HOME, crs=None):
    """`named` is pairs of a name and a shape."""
    names = {"name": np.array([name for name, _ in named], dtype=object)}
    shapes = placed([shape for _, shape in named], where, crs)
    write_layers(path, [Layer("zones", "Unknown", shapes, names, crs or where[0])], True)
    return path


def counted(folder, results, **options):
    """The rows of the counts, with None for NULL."""
    count(results, folder / "counts.gpkg", overwrite=True, **options)
    layer = read_layer(folder / "counts.gpkg", "counts")
    columns = {name: values.tolist() for name, values in layer.items() if name != "crs"}
    rows = zip(*columns.values(), strict=True)
    return [{n: v if v == v else None for n, v in zip(columns, row, strict=True)} for row in rows]


def changes(folder, before, after, **options):
    """How many of each change there are between two scenes, or two lists of scenes."""
    files = [
        result(folder / name, *(side if isinstance(side, list) else [side]), **options)
        for name, side in (("before.gpkg", before), ("after.gpkg", after))
    ]
    compare(*files, folder / "changes.gpkg", overwrite=True)
    return dict(Counter(read_layer(folder / "changes.gpkg", "changes")["change"]))
