"""Any vector layer that GDAL reads: a polygon round each aircraft, in any CRS."""

import json
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import pyogrio
import shapely
from numpy.typing import NDArray
from pyogrio.errors import DataLayerError, DataSourceError

from ..imagery.placement import Points, near_longitude, parse_crs, reprojection
from ..imagery.plan import Plan
from ..outputs.reading import encoding_of
from ..outputs.reproject import is_placed
from ..protocol import AIRCRAFT_LAYER, PlaneSightError
from .shapes import Shape, Sheet, blaming, envelope, shape_of_ring

VECTOR_SUFFIXES = (".geojson", ".gpkg", ".shp", ".fgb", ".kml")
_NOWHERE_PX = -1e12
_CLASS_FIELDS = ("class_name", "classname", "class", "category", "label")


@dataclass(frozen=True)
class VectorLabels:
    """A layer's polygons in its own coordinates, each with its class and where it came from."""

    file: Path
    crs: str | None
    polygons: NDArray[np.object_]
    kinds: list[str]
    origins: list[str]

    def sheet(self, plan: Plan) -> Sheet:
        """The labels that touch an image, in its pixels."""
        polygons = shapely.transform(self.polygons, lambda xy: self.in_pixels(xy, plan))
        left, top, right, bottom = shapely.bounds(polygons).T
        width, height = plan.native_size
        inside = (right > 0) & (bottom > 0) & (left < width) & (top < height)
        shapes = []
        for row in np.flatnonzero(inside & (np.minimum(left, top) > _NOWHERE_PX)):
            kind, origin, parts = (
                self.kinds[row],
                self.origins[row],
                shapely.get_parts(polygons[row]),
            )
            with blaming(origin):
                if len(parts) == 1:
                    shape = shape_of_ring(kind, origin, shapely.get_coordinates(parts[0].exterior))
                else:
                    shape = Shape(kind, origin, envelope(shapely.get_coordinates(parts)))
            shapes.append(shape)
        return Sheet(self.file, Path(plan.source.path), shapes, set(self.kinds))

    def in_pixels(self, points: Points, plan: Plan) -> Points:
        placement, own_crs = plan.placement, plan.placement.crs_wkt
        if len(points) and self.crs and own_crs and is_placed(self.crs) and is_placed(own_crs):
            points = reprojection(self.crs, own_crs)(points)
            if parse_crs(own_crs).is_geographic:
                points = near_longitude(points, placement.to_map(np.zeros((1, 2)))[0, 0])
        with np.errstate(invalid="ignore"):
            pixels = placement.from_map(points)
        # A place that the raster's CRS can't express needs a number, or its ring would not close.
        return np.where(np.isfinite(pixels), pixels, _NOWHERE_PX)


def read_vector(file: Path, layer: str | None = None) -> VectorLabels:
    """Read the named layer; else the file's only one, or the one called `aircraft`."""
    try:
        about, ids, geometries, columns = pyogrio.raw.read(
            file, layer or _only_layer(file), encoding_of(file), force_2d=True, return_fids=True
        )
    except (DataLayerError, UnicodeError) as error:
        raise PlaneSightError(f"{file}: {error}") from error
    except DataSourceError as error:
        cause = "not a vector layer, nor COCO, DOTA, YOLO or Pascal VOC labels"
        raise PlaneSightError(f"{file}: {cause}") from error
    if geometries is None:
        raise PlaneSightError(f"{file}: the layer is a table with no geometry")

    if file.suffix.lower() in (".geojson", ".json"):
        _require_every_feature(file, len(ids))

    if file.suffix.lower() == ".csv":
        # A spreadsheet saves a row that was emptied as a line of commas.
        filled = np.array([any(map(_text, row)) for row in zip(*columns, strict=True)], bool)
        ids, geometries, columns = ids[filled], geometries[filled], [c[filled] for c in columns]

    fields = dict(zip(about["fields"], columns, strict=True))
    polygons = shapely.from_wkb(geometries, on_invalid="fix")
    return labels_of(file, about["crs"], polygons, fields, [f"{file}, feature {n}" for n in ids])


def labels_of(
    file: Path,
    crs: str | None,
    polygons: NDArray[np.object_],
    fields: Mapping[str, NDArray[Any]],
    origins: list[str],
) -> VectorLabels:
    """Refuses anything but sound polygons."""
    for origin, polygon in zip(origins, polygons, strict=True):
        # GDAL gives a shape that it can't read as no shape, so skipping these could lose labels.
        points = shapely.get_coordinates(polygon)
        if not (len(points) and np.isfinite(points).all()):
            raise PlaneSightError(f"{origin}: its shape is missing or damaged; redraw or delete it")
        if polygon.geom_type not in ("Polygon", "MultiPolygon"):
            raise PlaneSightError(f"{origin}: a {polygon.geom_type}, where a polygon is needed")
    named = {name.lower(): list(values) for name, values in fields.items()}
    classes = next((named[name] for name in _CLASS_FIELDS if name in named), [None] * len(origins))
    return VectorLabels(file, crs, polygons, [_kind(each) for each in classes], origins)


def _require_every_feature(geojson: Path, read: int) -> None:
    """GDAL passes over a feature whose type is misspelt, and its aircraft would become ground."""
    with blaming(geojson):
        listed = len(json.loads(geojson.read_bytes()).get("features", ()))
    if listed > read:
        cause = f'only {read} of its {listed} features can be read; each needs "type": "Feature"'
        raise PlaneSightError(f"{geojson}: {cause}")


def _kind(value: object) -> str:
    """A polygon whose class was left blank is an aircraft, as in a layer with no classes."""
    return _text(value) or AIRCRAFT_LAYER


def _text(value: object) -> str:
    text = str(value).strip()
    return "" if text in ("None", "nan") else text


def _only_layer(file: Path) -> str:
    names: list[str] = [name for name, geometry in pyogrio.list_layers(file) if geometry]
    if AIRCRAFT_LAYER in names:
        return AIRCRAFT_LAYER
    if len(names) != 1:
        raise PlaneSightError(
            f'{file}: has several layers ({", ".join(names)}); name one as "{file}|layername=NAME"'
            if names
            else f"{file}: holds no layer with geometry"
        )
    return names[0]
