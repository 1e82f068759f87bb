"""The output file, in the format that its name asks for."""

from collections.abc import Sequence
from pathlib import Path

from ..protocol import PlaneSightError
from . import geopackage
from .atomic import atomic_file, require_writable
from .layer import Layer
from .text import write_csv, write_geojson

_ONE_LAYER_WRITERS = {".geojson": write_geojson, ".csv": write_csv}


def check_output(path: Path, layer_names: Sequence[str], overwrite: bool) -> None:
    """Fails now, rather than after a long job, if `write_layers` would."""
    suffix = path.suffix.lower()
    if suffix != ".gpkg" and suffix not in _ONE_LAYER_WRITERS:
        raise PlaneSightError(f"{path}: the output's name must end in .gpkg, .geojson or .csv")
    tables = geopackage.contents(path) if suffix == ".gpkg" else None
    if tables is not None:
        geopackage.require_room(path, tables, layer_names, overwrite)
    require_writable(path, overwrite or tables is not None)


def write_layers(path: Path, layers: Sequence[Layer], overwrite: bool) -> list[str]:
    """A GeoPackage takes all the layers, beside those it has. GeoJSON and CSV take the first.

    Returns a note for each layer that was kept under a new name, having been changed by hand.
    """
    if write := _ONE_LAYER_WRITERS.get(path.suffix.lower()):
        with atomic_file(path, overwrite) as draft:
            write(draft, layers[0])
        return []
    return geopackage.write_geopackage(path, layers, overwrite)
