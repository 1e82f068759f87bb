"""The user's review, applied to a result: what counts, comparisons, reports and training see."""

from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import shapely
from numpy.typing import NDArray

from .outputs.layer import Layer
from .outputs.reading import layer_kinds, read_layer
from .outputs.reproject import in_crs, is_placed
from .verdict_rules import (
    ACCEPTED,
    ADDED,
    REJECTED,
    VERDICTS_LAYER,
    Spot,
    check_verdicts,
    pair_up,
    same_day,
)


def honour_verdicts(aircraft: Layer, searched: Layer | None, file: Path) -> Layer:
    """The finds as the verdicts in `file` leave them, with a column `verdict`.

    Rejected finds go. An added aircraft takes the place of any find there, and an accepted one
    counts even when this run did not find it, provided that the run searched its ground.
    """
    words = np.full(len(aircraft.geometries), None, dtype=object)
    aircraft = replace(aircraft, columns={**aircraft.columns, "verdict": words})
    verdicts = read_verdicts(file, aircraft.crs_wkt)
    if verdicts is None:
        return aircraft
    spots, said = _spots(verdicts), verdicts.columns["verdict"]
    pairs = pair_up(spots, _spots(aircraft))
    words[list(pairs)] = said[list(pairs.values())]

    finds = {number: find for find, number in pairs.items()}
    find_days, scenes = _column(aircraft, "acquired"), _Scenes(aircraft, searched)
    extra, days = [], []
    for number in np.flatnonzero(said != REJECTED).tolist():
        if number not in finds:
            seen_on = scenes.days_that_saw(spots[number])[:1]
        else:
            seen_on = [] if said[number] == ACCEPTED else [find_days[finds[number]]]
        extra += [number] * len(seen_on)
        days += seen_on
    columns = {name: values[extra] for name, values in verdicts.columns.items()}
    columns["acquired"] = np.array(days, dtype="datetime64[D]")

    kept = (words != REJECTED) & (words != ADDED)
    shapes = verdicts.geometries[extra]
    if aircraft.geometry_type == "Point":
        shapes = shapely.centroid(shapes)
    return replace(
        aircraft,
        geometries=np.concatenate([aircraft.geometries[kept], shapes]),
        columns={
            name: _extended(values[kept], columns.get(name, np.full(len(extra), None)))
            for name, values in aircraft.columns.items()
        },
    )


def read_verdicts(file: Path, crs_wkt: str | None) -> Layer | None:
    """A GeoPackage's verdicts, in the given CRS. None if it has none."""
    if file.suffix.lower() != ".gpkg" or VERDICTS_LAYER not in layer_kinds(file):
        return None
    verdicts = read_layer(file, VERDICTS_LAYER)
    if not len(verdicts.geometries):
        return None
    check_verdicts(
        file, verdicts.columns, _column(verdicts, "format"), _column(verdicts, "verdict")
    )
    return replace(verdicts, geometries=_moved(verdicts, crs_wkt), crs_wkt=crs_wkt)


class _Scenes:
    """The pictures of a result. With no `searched` layer, each counts as searched everywhere."""

    def __init__(self, aircraft: Layer, searched: Layer | None) -> None:
        table = searched or aircraft
        pictures = zip(_column(table, "source"), _column(table, "acquired"), strict=True)
        grounds = _moved(searched, aircraft.crs_wkt) if searched else [None] * len(table.geometries)
        self._by_source: dict[str | None, set[tuple[Any, Any]]] = {}
        for (source, day), ground in zip(pictures, grounds, strict=True):
            self._by_source.setdefault(source, set()).add((day, ground))

    def days_that_saw(self, spot: Spot) -> list[Any]:
        return [
            day
            for day, ground in self._by_source.get(spot.source, ())
            if same_day(day, spot.acquired)
            and (ground is None or shapely.intersects_xy(ground, *spot.centre))
        ]


def _spots(layer: Layer) -> list[Spot]:
    bounds = shapely.bounds(layer.geometries).T.tolist()
    return list(map(Spot, _column(layer, "source"), _column(layer, "acquired"), *bounds))


def _column(layer: Layer, name: str) -> list[Any]:
    values = layer.columns.get(name, np.full(len(layer.geometries), None))
    return list((values.astype("datetime64[D]") if name == "acquired" else values).tolist())


def _moved(layer: Layer, crs_wkt: str | None) -> NDArray[Any]:
    can_move = is_placed(layer.crs_wkt) and is_placed(crs_wkt)
    return in_crs(layer.geometries, layer.crs_wkt, crs_wkt) if can_move else layer.geometries


def _extended(values: NDArray[Any], more: NDArray[Any]) -> NDArray[Any]:
    if values.dtype.kind in "iub":  # a field of the user's own, whose type has no NULL
        unknown = np.concatenate([np.ma.getmaskarray(values), np.ones(len(more), bool)])
        return np.ma.masked_array(np.pad(np.asarray(values), (0, len(more))), unknown)
    return np.concatenate([values, more.astype(values.dtype)])
