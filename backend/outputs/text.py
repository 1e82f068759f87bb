"""GeoJSON and CSV. Each holds one layer, in WGS 84 wherever the layer has a place on Earth."""

import csv
from dataclasses import replace
from io import BytesIO
from pathlib import Path
from typing import Any

import numpy as np
import shapely

from ..imagery.placement import LON_LAT
from .layer import Layer, write_with_ogr
from .reproject import in_crs, is_placed

_FORMULA_STARTS = ("=", "+", "-", "@", "\t", "\r", "\n")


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
    placed = is_placed(layer.crs_wkt)
    geometries = (_in_lon_lat(layer) if placed else layer).geometries
    centres = shapely.get_coordinates(shapely.centroid(geometries))
    if placed:
        centres[:, 0] = (centres[:, 0] + 180) % 360 - 180
    columns = [*layer.columns.values(), *centres.round(8).T, shapely.to_wkt(geometries, 8)]
    with draft.open("w", encoding="utf-8", newline="") as file:
        table = csv.writer(file)
        table.writerow([*layer.columns, *(("longitude", "latitude") if placed else "xy"), "wkt"])
        table.writerows(zip(*(map(_cell, column.tolist()) for column in columns), strict=True))


def _in_lon_lat(layer: Layer) -> Layer:
    geometries = in_crs(layer.geometries, layer.crs_wkt, LON_LAT)
    return replace(layer, geometries=geometries, crs_wkt=LON_LAT)


def _cell(value: Any) -> Any:
    if isinstance(value, float) and np.isnan(value):
        return None
    if isinstance(value, str) and value.startswith(_FORMULA_STARTS):
        return f"'{value}"  # A spreadsheet would run it.
    return value
