"""One result file as two clean layers, however it was saved and whatever was done to it since."""

from collections.abc import Collection, Mapping
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np
import shapely
from numpy.typing import NDArray

from ..imagery.acquired import parse_date
from ..imagery.placement import LON_LAT, parse_crs
from ..outputs.layer import Layer
from ..outputs.reading import layer_kinds, read_layer
from ..outputs.reproject import in_crs, is_placed
from ..protocol import AIRCRAFT_LAYER, SEARCHED_LAYER, PlaneSightError
from ..verdict_rules import MEASURES, VERDICTS_LAYER
from ..verdicts import honour_verdicts

_AIRCRAFT_NUMBERS = ("score", *MEASURES)
_SEARCHED_NUMBERS = ("threshold", "gsd_m", "area_km2")


@dataclass(frozen=True)
class ResultFile:
    """Both layers have all their fields, and the same CRS. Every feature has a shape."""

    path: Path
    aircraft: Layer
    searched: Layer
    """With no rows if the file lacks it."""


def read_result_file(address: str | Path) -> ResultFile:
    path, name = split_address(address)
    kinds = layer_kinds(path)
    others = [one for one in kinds if kinds[one] and one not in (SEARCHED_LAYER, VERDICTS_LAYER)]
    name = name or (others[0] if len(others) == 1 else AIRCRAFT_LAYER)
    raw = read_layer(path, name) if name in kinds else None
    if raw is None or not _holds_finds(raw):
        raise PlaneSightError(f"{path}: holds no layer of aircraft; give a result of Detect")
    if raw.crs_wkt is None and "longitude" in raw.columns:  # our CSV
        raw = replace(raw, crs_wkt=LON_LAT)
    aircraft = _cleaned(path, raw, _AIRCRAFT_NUMBERS)
    if SEARCHED_LAYER not in kinds:
        nothing = Layer(SEARCHED_LAYER, "MultiPolygon", np.empty(0, object), {}, aircraft.crs_wkt)
        searched = _cleaned(path, nothing, _SEARCHED_NUMBERS)
        return ResultFile(path, honour_verdicts(aircraft, None, path), searched)

    searched = _cleaned(path, read_layer(path, SEARCHED_LAYER), _SEARCHED_NUMBERS)
    grounds = searched.geometries
    if is_placed(aircraft.crs_wkt) and is_placed(searched.crs_wkt):
        grounds = in_crs(grounds, searched.crs_wkt, aircraft.crs_wkt)
    else:
        aircraft = replace(aircraft, crs_wkt=aircraft.crs_wkt and searched.crs_wkt)
    searched = replace(searched, geometries=grounds, crs_wkt=aircraft.crs_wkt)
    return ResultFile(path, honour_verdicts(aircraft, searched, path), searched)


def split_address(address: str | Path) -> tuple[Path, str]:
    """The file and the layer, if any, of `file.gpkg|layername=aprons`."""
    file, _, layer = str(address).partition("|layername=")
    return Path(file), layer


def believable_crs(layer: Layer) -> str | None:
    """None for coordinates that can't be degrees: GDAL takes every GeoJSON file for WGS 84."""
    if layer.crs_wkt is None or not parse_crs(layer.crs_wkt).is_geographic:
        return layer.crs_wkt
    return (
        None if (np.abs(shapely.bounds(layer.geometries)[:, 1::2]) > 90.01).any() else layer.crs_wkt
    )


def _holds_finds(layer: Layer) -> bool:
    # An empty GeoJSON file has no fields.
    is_ours = layer.name == AIRCRAFT_LAYER or "score" in layer.columns or not len(layer.geometries)
    return is_ours and "change" not in layer.columns


def _cleaned(path: Path, layer: Layer, numbers: Collection[str]) -> Layer:
    has_shape = np.isfinite(shapely.bounds(layer.geometries)).all(axis=1)
    given = {name.lower(): values[has_shape] for name, values in layer.columns.items()}
    nulls = np.full(has_shape.sum(), None)
    columns: Mapping[str, NDArray[Any]] = {
        **{name: _numbers(path, name, given.get(name, nulls)) for name in numbers},
        **{name: _texts(given.get(name, nulls)) for name in ("source", "model")},
        "acquired": _days(path, given.get("acquired", nulls)),
    }
    shapes = layer.geometries[has_shape]
    return Layer(layer.name, layer.geometry_type, shapes, columns, believable_crs(layer))


def _numbers(path: Path, name: str, values: NDArray[Any]) -> NDArray[np.float64]:
    if values.dtype == object:
        values = np.where(values == "", np.nan, values)
    with suppress(ValueError, TypeError):
        numbers = np.asarray(np.ma.filled(values.astype(float), np.nan))
        return np.where(numbers > 0, numbers, np.nan) if name.endswith("_m") else numbers
    raise PlaneSightError(f"{path}: the field {name} holds something that is not a number")


def _texts(values: NDArray[Any]) -> NDArray[Any]:
    return np.array([str(value) if value else None for value in values.tolist()], dtype=object)


def _days(path: Path, values: NDArray[Any]) -> NDArray[np.datetime64]:
    if values.dtype.kind == "M":
        return values.astype("datetime64[D]")
    stated = values.tolist()
    try:
        days = {one: parse_date(one) for one in set(stated) if one}
    except PlaneSightError as error:
        raise PlaneSightError(f"{path}: in the field acquired, {error}") from None
    return np.array([days.get(one) for one in stated], dtype="datetime64[D]")
