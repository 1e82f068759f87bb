"""The working grid: how a window of native pixels is scaled so that a model can read it."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from .placement import Placement, Points

WORKING_GSD_M = 0.5
"""An 8 m light aircraft is 16 px long here, and an 80 m airliner 160 px."""

NEARLY = 0.9  # Pixels this close to the working size are not worth resampling,
SQUARE_ENOUGH = 0.04  # nor are pixels this close to square.
PLAUSIBLE_GSD_M = (0.01, 2.5)
_METRES_A_DEGREE = 111_200


@dataclass(frozen=True)
class Grid:
    """A raster's window as square ground pixels, seen from above and so never mirrored."""

    width: int
    height: int
    to_native: NDArray[np.float64]
    """The 3 x 3 affine matrix from working pixels to native pixels."""

    @property
    def shrink(self) -> NDArray[np.float64]:
        """Native pixels to one working pixel, across and down."""
        return np.abs(np.diag(self.to_native)[:2])


@dataclass(frozen=True)
class Scale:
    """The size and shape of a raster's pixels on the ground, at one place."""

    native_gsd_m: tuple[float, float] | None
    """Across and down. None where nothing tells."""
    working_gsd_m: float | None
    step: NDArray[np.float64]
    """The 2 x 2 matrix from a step in working pixels to one in native pixels."""

    def grid(self, left: int, top: int, right: int, bottom: int) -> Grid:
        """The smallest grid that covers a window of native pixels."""
        (across, lean), (_, down) = self.step
        height = max(1, round((bottom - top) / abs(down)))
        span = right - left + abs(lean) * height
        width = max(1, round(span / across))
        to_native = [
            [span / width, lean, left - max(lean, 0) * height],
            [0, np.copysign((bottom - top) / height, down), top if down > 0 else bottom],
            [0, 0, 1],
        ]
        return Grid(width, height, np.array(to_native, dtype=float))


def scale_at(placement: Placement, point_px: Points) -> Scale | None:
    """How to read the raster round a (1, 2) point. None where that is not on the Earth."""
    axes = placement.ground_axes(point_px)[0]
    if not np.isfinite(axes).all() or not np.linalg.det(axes):
        return None
    is_known = placement.is_measured
    if not is_known and (guess := _guess_metres(axes, placement.to_map(point_px)[0])) is not None:
        axes, is_known = guess, True

    # Rows stay rows, so that files are read in their own order: the grid only scales and leans.
    column, row = axes.T
    across = float(np.hypot(*column))
    down = float(-np.linalg.det(axes) / across)  # negative where the image is mirrored
    lean = float(column @ row / across)
    finer = min(across, abs(down))
    size = WORKING_GSD_M if is_known and finer < NEARLY * WORKING_GSD_M else finer
    step = np.array([[size / across, -size * lean / (across * down)], [0, size / down]])
    whole = np.diag(np.sign(np.diag(step)))
    if np.abs(step - whole).max() < SQUARE_ENOUGH:
        step = whole
    elif abs(lean / down) < SQUARE_ENOUGH:
        step[0, 1] = 0
    return Scale((across, abs(down)), size, step) if is_known else Scale(None, None, step)


def _guess_metres(axes: NDArray[np.float64], place: Points) -> NDArray[np.float64] | None:
    """For a world file with no CRS: good enough to pick a scale, though not to report a length."""
    if np.array_equal(axes, [[1, 0], [0, -1]]):
        return None
    guesses = [axes] if np.abs(place).max() > 10_000 else []
    if abs(place[0]) <= 360 and abs(place[1]) < 90:
        guesses.append(np.diag([np.cos(np.radians(place[1])), 1]) @ axes * _METRES_A_DEGREE)
    for guess in guesses:
        sizes_m = np.hypot(*guess)
        if PLAUSIBLE_GSD_M[0] <= sizes_m.min() and sizes_m.max() <= PLAUSIBLE_GSD_M[1]:
            return guess
    return None
