"""The two layers of a result: `aircraft` and `searched`."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ..outputs.layer import Layer
from ..outputs.reproject import in_crs
from ..protocol import AIRCRAFT_FIELDS, AIRCRAFT_LAYER, SEARCHED_LAYER
from .search import Result


def aircraft_layer(
    results: Sequence[Result], model: str, geometry: str, crs_wkt: str | None
) -> Layer:
    """A feature for each find. Those of different rasters are never merged."""
    tables = [(result, table) for result in results for table in result.aircraft]
    columns = {
        "score": np.concatenate([table.scores for _, table in tables]).astype(float),
        **_origins([result for result, table in tables for _ in table.scores], model),
        "length_m": np.concatenate([table.lengths_m for _, table in tables]),
        "wingspan_m": np.concatenate([table.wingspans_m for _, table in tables]),
        "heading_deg": np.concatenate([table.headings_deg for _, table in tables]),
    }
    shapes = [in_crs(table.geometries, result.crs_wkt, crs_wkt) for result, table in tables]
    return Layer(
        AIRCRAFT_LAYER,
        "Point" if geometry == "point" else "Polygon",
        np.concatenate(shapes),
        {field: columns[field] for field in AIRCRAFT_FIELDS},
        crs_wkt,
    )


def searched_layer(
    results: Sequence[Result], model: str, threshold: float, crs_wkt: str | None
) -> Layer:
    """A feature for each raster: the ground where no find means no aircraft."""
    shapes = [in_crs(np.array([result.footprint]), result.crs_wkt, crs_wkt) for result in results]
    columns = {
        **_origins(results, model),
        "gsd_m": np.array([result.gsd_m for result in results], dtype=float).round(3),
        "area_km2": np.array([result.searched_km2 for result in results]).round(6),
        "threshold": np.full(len(results), float(threshold)),
    }
    return Layer(SEARCHED_LAYER, "MultiPolygon", np.concatenate(shapes), columns, crs_wkt)


def _origins(rows: Sequence[Result], model: str) -> dict[str, NDArray[Any]]:
    return {
        "source": np.array([row.label for row in rows], dtype=object),
        "acquired": np.array([row.acquired for row in rows], dtype="datetime64[D]"),
        "model": np.full(len(rows), model, dtype=object),
    }
