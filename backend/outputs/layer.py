"""A table of features, ready to be written in any format."""

import warnings
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from io import BytesIO
from pathlib import Path
from typing import Any

import numpy as np
import pyogrio
import shapely
from numpy.typing import NDArray

_SYNCHRONOUS = "OGR_SQLITE_SYNCHRONOUS"


@dataclass(frozen=True)
class Layer:
    """Features by column.

    NULL is NaN among floats, NaT among dates, None among text and geometries, and masked among
    whole numbers.
    """

    name: str
    geometry_type: str
    """As OGR calls it: "Polygon", "MultiPolygon" or "Point"."""
    geometries: NDArray[Any]
    columns: Mapping[str, NDArray[Any]]
    crs_wkt: str | None
    style_qml: str | None = None
    """A QGIS style, which a GeoPackage keeps as the layer's default."""


def write_with_ogr(target: Path | BytesIO, layer: Layer, driver: str, **options: str) -> None:
    """Writes all of a layer's features in one call."""
    columns = layer.columns.values()
    with warnings.catch_warnings(), _not_waiting_for_the_disk():
        warnings.filterwarnings("ignore", "'crs' was not provided|No SRS set")  # plain pictures
        pyogrio.raw.write(
            target if isinstance(target, BytesIO) else str(target),
            shapely.to_wkb(layer.geometries),
            [np.ma.getdata(column) for column in columns],
            list(layer.columns),
            field_mask=[
                np.ma.getmaskarray(column) if np.ma.isMaskedArray(column) else None
                for column in columns
            ],
            layer=layer.name,
            driver=driver,
            geometry_type=layer.geometry_type,
            promote_to_multi=layer.geometry_type.startswith("Multi"),
            crs=layer.crs_wkt,
            layer_options=options,
        )


@contextmanager
def _not_waiting_for_the_disk() -> Iterator[None]:
    """OGR only ever writes drafts, which reach the disk once, when they are whole."""
    before = pyogrio.get_gdal_config_option(_SYNCHRONOUS)
    pyogrio.set_gdal_config_options({_SYNCHRONOUS: False})
    try:
        yield
    finally:
        pyogrio.set_gdal_config_options({_SYNCHRONOUS: before})
