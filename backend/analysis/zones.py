"""The user's zones, from any vector file, and what each survey saw of them."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import numpy as np
import shapely

from ..outputs.layer import Layer
from ..outputs.reading import layer_kinds, read_layer
from ..outputs.reproject import is_placed
from ..protocol import AIRCRAFT_LAYER, SEARCHED_LAYER, PlaneSightError
from ..verdict_rules import VERDICTS_LAYER
from .files import believable_crs, split_address
from .plane import Plane, Shapes, mended
from .surveys import Survey
from .tables import CLASSES, Numbers, Results, Rows

OBSERVED, PARTLY_OBSERVED, NOT_OBSERVED = "observed", "partly observed", "not observed"

_WHOLE_SHARE = 0.995
_SLIVER_SHARE = 0.01
_NAME_FIELDS = ("name", "zone", "label", "title", "ref", "icao")
_OUR_LAYERS = (AIRCRAFT_LAYER, SEARCHED_LAYER, VERDICTS_LAYER, "counts", "changes")
_NUDGE = (1e-6, 0.7e-6)  # so that an aircraft on the line between two zones is in one of them


@dataclass(frozen=True)
class Tally:
    """One survey's view of every zone."""

    by_class: Rows
    """(zones, classes)"""
    share: Numbers
    """NaN where there are finds, but no record of what was searched."""
    status: Shapes


@dataclass(frozen=True)
class Zones:
    names: list[str]
    shapes: Shapes
    """In `crs_wkt`, as they are written."""
    crs_wkt: str | None
    on_plane: Shapes
    plane: Plane
    notes: list[str]

    def tally(self, survey: Survey) -> Tally:
        count = len(self.names)
        points = shapely.STRtree(shapely.points(survey.finds.centre + _NUDGE))
        zones, finds = points.query(self.on_plane, predicate="intersects")
        cells = zones * len(CLASSES) + survey.finds.size_class[finds]
        by_class = np.bincount(cells, minlength=count * len(CLASSES)).reshape(count, -1)

        parts = shapely.get_parts(survey.ground)
        zones, near = shapely.STRtree(parts).query(self.on_plane)
        seen_m2 = self.plane.area_m2(shapely.intersection(self.on_plane[zones], parts[near]))
        share = (np.bincount(zones, seen_m2, count) / self._areas_m2).clip(0, 1)
        has_finds = by_class.any(axis=1)
        status = np.select(
            [share >= _WHOLE_SHARE, has_finds | (share >= _SLIVER_SHARE)],
            [OBSERVED, PARTLY_OBSERVED],
            NOT_OBSERVED,
        )
        return Tally(by_class, np.where(has_finds & (share == 0), np.nan, share), status)

    @cached_property
    def _areas_m2(self) -> Numbers:
        return np.asarray(self.plane.area_m2(self.on_plane))


def read_zones(address: str | Path, name_field: str | None, results: Results) -> Zones:
    """One zone for each feature that has a polygon, in the file's order."""
    path, layers = _read_layers(address)
    names = [name for layer in layers for name in _names(path, layer, name_field)]
    names = [name or f"Zone {number}" for number, name in enumerate(names, 1)]
    crs_wkt, notes = believable_crs(layers[0]), []
    is_on_earth = results.plane.middle_deg is not None
    if not (is_on_earth and is_placed(crs_wkt)):
        crs_wkt = results.crs_wkts[0]
        if is_on_earth:
            notes.append(f"{path.name}: has no CRS, so it was taken to have that of the aircraft")
    shapes = mended(np.concatenate([layer.geometries for layer in layers]), crs_wkt)
    if not shapely.area(shapes).any():
        raise PlaneSightError(f"{path}: holds no polygons to count in")
    on_plane = results.plane.polygons(shapes, crs_wkt)
    kept = np.flatnonzero(shapely.area(on_plane) > 0)
    if not len(kept):
        raise PlaneSightError(f"{path}: its polygons are no place on Earth; is its CRS right?")
    if len(kept) < len(names):
        lost = f"{len(names) - len(kept):,} of its {len(names):,} features"
        notes.append(f"{path.name}: no polygon on the map for {lost}, so they are left out")
    shapely.prepare(on_plane)
    return Zones(
        [names[n] for n in kept], shapes[kept], crs_wkt, on_plane[kept], results.plane, notes
    )


def all_ground(results: Results, surveys: Sequence[Survey]) -> Zones:
    """One zone: whatever any survey saw."""
    plane, crs_wkt = results.plane, results.crs_wkts[0]
    ground = shapely.union_all([survey.ground for survey in surveys])
    # An aircraft that an edge cuts may have its centre beyond it.
    strays = results.finds.centre[~shapely.contains_xy(ground, *results.finds.centre.T)]
    ground |= shapely.union_all(shapely.box(*(strays - 1).T, *(strays + 1).T))
    shapes = shapely.transform(np.array([ground]), lambda points: plane.to_crs(points, crs_wkt))
    return Zones(["All"], mended(shapes, crs_wkt), crs_wkt, np.array([ground]), plane, [])


def _read_layers(address: str | Path) -> tuple[Path, list[Layer]]:
    path, name = split_address(address)
    kinds = layer_kinds(path)
    names = [
        one
        for one, kind in kinds.items()
        if kind and any(word in kind for word in ("Polygon", "Surface", "Unknown", "Collection"))
    ]
    names = [name] if name else [one for one in names if one not in _OUR_LAYERS] or names
    if not names:
        raise PlaneSightError(f"{path}: holds no polygons to count in")
    if len(names) > 1 and path.suffix.lower() not in (".kml", ".kmz"):  # whose folders are layers
        raise PlaneSightError(
            f"{path}: holds several polygon layers ({', '.join(names)}); "
            f'name one as "{path}|layername={names[0]}"'
        )
    return path, [read_layer(path, one) for one in names]


def _names(path: Path, layer: Layer, field: str | None) -> list[str]:
    """From the field asked for, else the likeliest one that is filled in. Empty where unnamed."""
    columns = {name.lower(): values for name, values in layer.columns.items()}
    if field and field.lower() not in columns:
        known = ", ".join(layer.columns) or "none"
        raise PlaneSightError(f"{path}: has no field called {field} (its fields: {known})")
    texts = [name for name, values in columns.items() if values.dtype == object]
    guesses = [*_NAME_FIELDS, *(name for name in texts if "name" in name), *texts, "id"]
    for name in [field.lower()] if field else guesses:
        values = columns[name].tolist() if name in columns else []
        names = ["" if value is None or value != value else str(value) for value in values]
        if any(names):
            return names
    return [""] * len(layer.geometries)
