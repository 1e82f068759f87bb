"""Moving features to another CRS, whole even where they lie on the antimeridian."""

from typing import Any

import numpy as np
import shapely
from numpy.typing import NDArray

from ..imagery.placement import is_on_earth, near_longitude, parse_crs, reprojection


def is_placed(crs_wkt: str | None) -> bool:
    """Whether coordinates in this CRS can be moved to another."""
    return crs_wkt is not None and is_on_earth(crs_wkt)


def in_crs(geometries: NDArray[Any], from_wkt: str | None, to_wkt: str | None) -> NDArray[Any]:
    """Both CRSs must be placed, or they must be the same."""
    if from_wkt is None or to_wkt is None or from_wkt == to_wkt or not len(geometries):
        return geometries
    points, owners = shapely.get_coordinates(geometries, return_index=True)
    points = reprojection(from_wkt, to_wkt)(points)
    if parse_crs(to_wkt).is_geographic:
        points = near_longitude(points, points[np.searchsorted(owners, owners), :1])
    return np.asarray(shapely.set_coordinates(geometries.copy(), points))
