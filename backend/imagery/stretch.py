"""Raw values to display-ready colour: one stretch a scene, taken from its valid land.

A stretch keeps 0 and 255 for pixels with no data, so that they can still be told apart later.
"""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Protocol

import cv2
import numpy as np
from numpy.typing import NDArray

from .bands import Bands

Values = NDArray[Any]
"""(bands, rows, columns) raw values."""
Picture = NDArray[np.uint8]
"""(rows, columns, 3) display-ready RGB."""

DISPLAY_READY_FROM = 96  # 8-bit imagery with nothing this bright was never prepared for a screen.
_CELL_PX = 16
_DARK, _KNEE, _BRIGHTEST = 12, 185, 254
_UNDECLARED_NODATA = (0, -9999, -32768)


class Display(Protocol):
    """Turns raw values into a picture."""

    @property
    def nodata_grey(self) -> int:
        """The grey that the declared nodata value is shown in."""

    def __call__(self, values: Values) -> Picture: ...


@dataclass(frozen=True)
class Unchanged:
    """For imagery that is ready for a screen."""

    nodata: float | None

    @property
    def nodata_grey(self) -> int:
        return int(self.nodata) if self.nodata is not None and 0 < self.nodata <= 255 else 0

    def __call__(self, values: Values) -> Picture:
        if values.dtype != np.uint8:
            blank = _is_fill(values)
            if self.nodata is not None and not self.nodata_grey:
                blank |= values == self.nodata
            values = np.where(blank, 0, values).clip(0, 255).astype(np.uint8)
        return _interleaved(values)


@dataclass(frozen=True)
class Palette:
    """For a band whose values are numbers of colours."""

    colours: NDArray[np.uint8]
    nodata_grey: int = 0

    def __call__(self, values: Values) -> Picture:
        return np.asarray(self.colours.take(values[0], axis=0, mode="clip"))


@dataclass(frozen=True)
class Stretch:
    """Linear from `low` to `high`, then a shoulder: white aircraft stay apart from pale aprons."""

    low: NDArray[np.float64]
    high: NDArray[np.float64]
    nodata: float | None

    @property
    def nodata_grey(self) -> int:
        # A bright nodata value is also what a glinting aircraft saturates to.
        return 255 if self.nodata is not None and self.nodata > self.high.max() else 0

    def __call__(self, values: Values) -> Picture:
        if values.dtype in (np.uint8, np.uint16):
            planes = [table.take(plane) for table, plane in zip(self._tables, values, strict=True)]
        else:
            planes = [self._curve(plane, band) for band, plane in enumerate(values)]
        return _interleaved(np.stack(planes))

    @cached_property
    def _tables(self) -> list[NDArray[np.uint8]]:
        return [self._curve(np.arange(2**16), band) for band in range(len(self.low))]

    def _curve(self, values: Values, band: int) -> NDArray[np.uint8]:
        gain = np.float32((_KNEE - _DARK) / (self.high[band] - self.low[band]))
        room = _BRIGHTEST - _KNEE
        with np.errstate(over="ignore", invalid="ignore"):
            grey = (values.astype(np.float32) - np.float32(self.low[band])) * gain + _DARK
            excess = np.maximum(grey - _KNEE, 0)
            grey = np.minimum(grey, _KNEE) + room * excess / (room + excess)
            shown: NDArray[np.uint8] = np.clip(grey, 1, _BRIGHTEST).astype(np.uint8)
        shown[_is_fill(values)] = 0
        if self.nodata is not None:
            shown[values == self.nodata] = self.nodata_grey
        return shown


def choose_display(bands: Bands, samples: Iterable[Values]) -> Display | None:
    """How to show a scene, from samples in which masked pixels are 0. None if none is valid."""
    if bands.palette is not None:
        return Palette(bands.palette)
    nodata = bands.nodata
    unchanged = Unchanged(nodata)
    if bands.is_shown:
        return unchanged
    cells, pixels = [], []
    for values in samples:
        blank = _is_fill(values) if nodata is None else _is_fill(values) | (values == nodata)
        valid = np.asarray(~blank.any(axis=0))
        if bands.dtype == "uint8" and (values[~blank] >= DISPLAY_READY_FROM).any():
            return unchanged  # Most often at the first sample, so that no more are read.
        pixels.append(values[:, valid].astype(np.float32))
        cells.append(_cells(values)[:, _cells(valid[None])[0].all(axis=(1, 2))].astype(np.float32))
    if not sum(part.size for part in pixels):
        return None
    sample = np.concatenate(pixels, axis=1)
    if sample.min() > 0 and DISPLAY_READY_FROM <= sample.max() <= 255 and not (sample % 1).any():
        return unchanged  # 8-bit values in a wider type
    if sum(part.size for part in cells):
        sample = _land(np.concatenate(cells, axis=1)).reshape(len(sample), -1)
    low, high = np.percentile(sample, (0.5, 98), axis=1)
    # Without a floor, the noise on featureless ground would be stretched into shapes.
    least_span = 32 if bands.dtype == "uint8" else np.maximum(0.01 * np.abs(high), 1e-30)
    return Stretch(low, np.maximum(high, low + least_span), nodata)


def _is_fill(values: Values) -> NDArray[np.bool_]:
    if values.dtype.kind == "u":
        return np.asarray(values == 0)
    return np.asarray(np.isin(values, _UNDECLARED_NODATA) | ~(np.abs(values) < np.float32(1e30)))


def _cells(values: Values) -> Values:
    """(bands, cells, side, side): the whole square cells of an array."""
    count, down, across = len(values), *(side // _CELL_PX for side in values.shape[1:])
    whole = values[:, : down * _CELL_PX, : across * _CELL_PX]
    cut = whole.reshape(count, down, _CELL_PX, across, _CELL_PX).swapaxes(2, 3)
    return cut.reshape(count, down * across, _CELL_PX, _CELL_PX)


def _land(cells: NDArray[np.float32]) -> NDArray[np.float32]:
    """Without sea, which has little detail, and cloud, which has little for its brightness."""
    grey = cells.mean(axis=0)
    level = grey.mean(axis=(1, 2)) - min(float(grey.min()), 0) + 1e-30
    # A quartile, so that the one sharp edge of a cloud or a collar does not pass for detail.
    steps = np.abs(grey[:, 2:, 2:] - grey[:, :-2, :-2]).reshape(len(grey), -1)
    detail = np.sort(steps, axis=1)[:, steps.shape[1] * 3 // 4]
    surely_land = np.argsort(detail / np.sqrt(level))[-max(1, len(level) // 50) :]
    land_detail, land_level = np.median(detail[surely_land]), np.median(level[surely_land])
    is_land = (detail >= 0.12 * land_detail * np.maximum(1, level / land_level)) & (
        level <= 3 * land_level
    )
    return cells[:, is_land] if is_land.any() else cells


def _interleaved(planes: Values) -> Picture:
    return np.asarray(cv2.merge(list(planes) * (3 // len(planes))), dtype=np.uint8)
