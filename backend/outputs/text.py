"""GeoJSON and CSV. Each holds one layer, in WGS 84 wherever the layer has a place on Earth."""

import re
from dataclasses import replace
from functools import lru_cache
from io import BytesIO
from pathlib import Path
from typing import Any

import numpy as np
import shapely
from numpy.typing import NDArray

from ..imagery.placement import LON_LAT
from .layer import Layer, write_with_ogr
from .reproject import in_crs, is_placed

_FORMULA_STARTS = ("=", "+", "-", "@", "\t", "\r", "\n")
# Also what separates cells in some locales, where a formula could otherwise start mid-text.
_NEEDS_QUOTES = re.compile(r'[,;\t"\r\n]')
_ROWS_AT_A_TIME = 50_000


def write_geojson(draft: Path, layer: Layer) -> None:
    # Through memory, because GDAL's GeoJSON writer does not report a full disk.
    buffer = BytesIO()
    if is_placed(layer.crs_wkt):
        write_with_ogr(
            buffer, _in_lon_lat(layer), "GeoJSON", RFC7946="YES", COORDINATE_PRECISION="8"
        )
    else:
        write_with_ogr(buffer, replace(layer, crs_wkt=None), "GeoJSON")
    draft.write_bytes(buffer.getvalue())


def write_csv(draft: Path, layer: Layer) -> None:
    """The fields, then each feature's centre, then its geometry as WKT."""
    names = [*layer.columns, *(("longitude", "latitude") if is_placed(layer.crs_wkt) else "xy")]
    # The hits of many queries share a few geometries, each of which is put into words once.
    identities = np.fromiter(map(id, layer.geometries), np.uint64, len(layer.geometries))
    _, firsts, owners = np.unique(identities, return_index=True, return_inverse=True)
    places = _places(replace(layer, geometries=layer.geometries[firsts]))
    with draft.open("w", encoding="utf-8", newline="") as file:
        file.write(",".join(map(_cell, [*names, "wkt"])) + "\r\n")
        for start in range(0, len(owners), _ROWS_AT_A_TIME):
            rows = slice(start, start + _ROWS_AT_A_TIME)
            cells = [_cells(column[rows]) for column in layer.columns.values()]
            file.writelines(map(",".join, zip(*cells, places[owners[rows]], strict=True)))


def _places(layer: Layer) -> NDArray[np.object_]:
    """The end of each feature's line: its centre and its geometry."""
    placed = is_placed(layer.crs_wkt)
    geometries = (_in_lon_lat(layer) if placed else layer).geometries
    centres = shapely.bounds(shapely.centroid(geometries))[:, :2]  # NaN where there is none
    if placed:
        centres[:, 0] = (centres[:, 0] + 180) % 360 - 180
    columns = map(_cells, (*centres.round(8).T, shapely.to_wkt(geometries, 8)))
    return np.array([",".join(row) + "\r\n" for row in zip(*columns, strict=True)], dtype=object)


def _in_lon_lat(layer: Layer) -> Layer:
    geometries = in_crs(layer.geometries, layer.crs_wkt, LON_LAT)
    return replace(layer, geometries=geometries, crs_wkt=LON_LAT)


def _cells(column: NDArray[Any]) -> list[str]:
    values = column.tolist()
    if column.dtype.kind in "OU":
        return ["" if value is None else _cell(str(value)) for value in values]
    return ["" if value is None or value != value else str(value) for value in values]


@lru_cache(maxsize=8192)
def _cell(text: str) -> str:
    if text.startswith(_FORMULA_STARTS):
        text = f"'{text}"  # A spreadsheet would run it.
    return '"' + text.replace('"', '""') + '"' if _NEEDS_QUOTES.search(text) else text
