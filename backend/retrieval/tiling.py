"""Which squares of a raster become a gallery's entries.

Tiles have fixed sizes on the ground, so that rasters of different resolution can be compared, and
overlap by half, so that any place lies near the middle of one.
"""

import math
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

Boxes = NDArray[np.int64]
"""(N, 4) left, top, right and bottom, in working pixels."""

_USUAL_SIZES_M = (128, 256, 512)  # a few stands, a terminal, a whole apron
_FEWEST_TILE_PX = 112
_FINE_GSD_M = 0.25
_NEARLY = 1.25  # A raster this close to a tile's size is not worth cutting.


def tile_sizes_m(gsd_m: float) -> list[int]:
    """The usual sizes, with a smaller one for fine imagery, or doubled until they hold a scene."""
    if gsd_m <= _FINE_GSD_M:
        return [_USUAL_SIZES_M[0] // 2, *_USUAL_SIZES_M]
    doublings = max(0, math.ceil(math.log2(gsd_m * _FEWEST_TILE_PX / _USUAL_SIZES_M[0])))
    return [size_m * 2**doublings for size_m in _USUAL_SIZES_M]


def fitting_shapes(width: int, height: int, sides_px: list[int]) -> list[tuple[int, int]]:
    """The tiles that fit in a grid, and the whole grid where it is itself of a tile's size."""
    short, long = sorted((width, height))
    sides = [side for side in sides_px if side <= _NEARLY * short] or [max(short, sides_px[0] // 2)]
    shapes = [(min(side, width), min(side, height)) for side in sides]
    if long <= _NEARLY * max(sides[-1], sides_px[0]):
        shapes[-1] = width, height
    elif len(sides) < len(sides_px) and long <= 2 * short:
        shapes.append((width, height))
    return shapes


@dataclass(frozen=True)
class Tiling:
    """A grid's tiles, in pieces that are read, described and stored one at a time."""

    width: int
    height: int
    shapes: tuple[tuple[int, int], ...]
    """The width and height of each size of tile, smallest first."""
    block: tuple[int, int] = (2048, 2048)
    """A piece is the tiles whose top left corners lie in a block of this width and height."""

    @property
    def is_one_entry(self) -> bool:
        return self.shapes == ((self.width, self.height),)

    @property
    def pieces(self) -> int:
        return self._blocks(0) * self._blocks(1)

    def boxes(self, piece: int) -> Boxes:
        block_row, block_col = divmod(piece, self._blocks(0))
        boxes = []
        for width, height in self.shapes:
            lefts, tops = _starts(self.width, width), _starts(self.height, height)
            left, top = np.meshgrid(
                lefts[lefts // self.block[0] == block_col], tops[tops // self.block[1] == block_row]
            )
            boxes.append(np.stack([left, top, left + width, top + height], axis=-1).reshape(-1, 4))
        return np.concatenate(boxes)

    def _blocks(self, axis: int) -> int:
        return ((self.width, self.height)[axis] - self.shapes[0][axis]) // self.block[axis] + 1


def corners_of(boxes: Boxes) -> NDArray[np.float64]:
    """(N, 4, 2) points round each box, from its top left along its top."""
    return boxes[:, [[0, 1], [2, 1], [2, 3], [0, 3]]].astype(float)


def _starts(length: int, size: int) -> NDArray[np.int64]:
    """Half a tile apart. The last is flush with the edge, and stands in for one just before it."""
    last = length - size
    regular = np.arange(0, max(last - size // 8, min(last, 1)), max(size // 2, 1))
    return np.append(regular, last)
