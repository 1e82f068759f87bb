"""Finding the parts of a picture that have no data, declared or not.

Only a large patch counts. A small one of the same colour is a shadow, or a glint on an aircraft.
"""

import cv2
import numpy as np
import shapely
from numpy.typing import NDArray
from rasterio import Affine
from rasterio.features import shapes
from shapely.geometry.base import BaseGeometry

from .dataset import gdal_settings
from .stretch import Picture

CELL_PX = 8
_SMALLEST_GAP_CELLS = 64


def blacken_nodata(picture: Picture, grey: int) -> None:
    """Makes large patches of the nodata value's grey black, like all other gaps."""
    cells = _patches(picture, grey)
    if cells.any():
        near = cv2.dilate(cells, np.ones((3, 3), np.uint8))
        near = cv2.resize(near, picture.shape[1::-1], interpolation=cv2.INTER_NEAREST)
        keep = cv2.bitwise_not(cv2.bitwise_and(_is_grey(picture, grey), near))
        picture[:] = cv2.copyTo(picture, keep, np.zeros_like(picture))


def find_gaps(picture: Picture, col: int, row: int) -> list[BaseGeometry]:
    """The large black patches of a picture whose corner is at a column and a row."""
    cells = _patches(picture, 0)
    if not cells.any():
        return []
    height, width = picture.shape[:2]
    to_grid = Affine(width / cells.shape[1], 0, col, 0, height / cells.shape[0], row)
    with gdal_settings():
        found = [shapely.geometry.shape(gap) for gap, _ in shapes(cells, cells > 0, 4, to_grid)]
    return list(shapely.transform(found, lambda points: points.round(6)))  # so that windows meet


def _patches(picture: Picture, grey: int) -> NDArray[np.uint8]:
    """255 for each cell whose centre lies in a large patch of one grey."""
    size = [-(-side // CELL_PX) for side in picture.shape[1::-1]]
    cells = _is_grey(cv2.resize(picture, size, interpolation=cv2.INTER_NEAREST_EXACT), grey)
    if not cells.any() or cells.all():
        return cells
    _, patches, measures, _ = cv2.connectedComponentsWithStats(cells, connectivity=4)
    is_large = measures[:, cv2.CC_STAT_AREA] >= _SMALLEST_GAP_CELLS
    return np.asarray(cells * is_large[patches.astype(np.intp)], dtype=np.uint8)


def _is_grey(picture: cv2.typing.MatLike, grey: int) -> NDArray[np.uint8]:
    colour = np.full(3, grey)
    return np.asarray(cv2.inRange(picture, colour, colour), dtype=np.uint8)
