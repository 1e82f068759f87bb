"""Reading a vector layer back, just as it was written."""

import os
from pathlib import Path
from typing import Any

import numpy as np
import pyogrio
import shapely
from numpy.typing import NDArray
from pyogrio.errors import DataLayerError, DataSourceError

from ..protocol import PlaneSightError
from .layer import Layer
from .styles import stored_style


def layer_kinds(path: Path) -> dict[str, str | None]:
    """The geometry type of each layer in a file, by name. A plain table has None."""
    if not os.path.exists(path):
        raise PlaneSightError(f"{path}: no such file")
    try:
        return dict(pyogrio.list_layers(path).tolist())
    except DataSourceError:
        raise PlaneSightError(f"{path}: not a vector file that can be read") from None


def encoding_of(path: Path) -> str | None:
    """A CSV file declares none, and pyogrio would take the locale's."""
    return "utf-8" if path.suffix.lower() == ".csv" else None


def read_layer(path: Path, name: str) -> Layer:
    """Whole numbers with NULL among them come as a masked array."""
    try:
        about, _, wkb, values = pyogrio.raw.read(path, name, encoding_of(path), force_2d=True)
    except (DataSourceError, DataLayerError, UnicodeError, ValueError) as error:
        cause = " ".join(str(error).split())
        raise PlaneSightError(f"{path}: its layer {name} can't be read ({cause})") from None
    if wkb is None:
        raise PlaneSightError(f"{path}: its layer {name} is a table with no geometry")
    columns = dict(zip(about["fields"], map(_as_declared, values, about["dtypes"]), strict=True))
    style = stored_style(path, name) if path.suffix.lower() == ".gpkg" else None
    shapes = shapely.from_wkb(wkb, on_invalid="fix")
    return Layer(name, about["geometry_type"], shapes, columns, about["crs"], style)


def _as_declared(values: NDArray[Any], declared: str) -> NDArray[Any]:
    if values.dtype.kind == "f" and declared.startswith(("int", "bool")):
        return np.ma.masked_array(np.nan_to_num(values).astype(declared), np.isnan(values))
    return values
