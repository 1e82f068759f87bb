"""Decoding windows of one level of a raster, on any thread, and noticing what can't be decoded."""

import logging
import re
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass

import cv2
import numpy as np
from rasterio.io import DatasetReader
from rasterio.windows import Window

from .bands import Bands
from .dataset import GDAL_ERRORS, first_cause, gdal_settings, open_handle
from .jpeg import JpegBlocks
from .source import Source
from .stretch import Display, Picture, Unchanged, Values

_SEQUENTIAL_DRIVERS = frozenset({"JPEG", "PNG", "GIF", "BIGGIF", "WEBP"})
_LARGEST_BLOCK_PX = 4096 * 4096
_PATIENCE_S = 45  # How long failed reads may take in all, before a server is given up for dead.


class Unreadable(Exception):
    """A window that the file or its server can't give."""


@dataclass(frozen=True)
class Level:
    """The full image or one of its overviews, and how it is stored."""

    overview: int | None
    width: int
    height: int
    block_width: int
    block_height: int
    is_sequential: bool
    """It can be decoded only from the top, so more threads would only repeat the work."""
    has_jpeg_blocks: bool

    @property
    def is_striped(self) -> bool:
        return self.block_width >= self.width


def choose_level(source: Source, dataset: DatasetReader, bands: Bands, shrink: float) -> Level:
    """The smallest level that still has the detail for shrinking by this much."""
    factors = dataset.overviews(bands.indexes[0]) if shrink > 1.9 else []
    usable = [(factor, index) for index, factor in enumerate(factors) if factor <= shrink * 1.05]
    overview = max(usable)[1] if usable else None
    shape, block = dataset.shape, dataset.block_shapes[0]
    if overview is not None:
        with open_handle(source, overview) as reduced:
            shape, block = reduced.shape, reduced.block_shapes[0]
    is_one_lump = block[0] * block[1] > _LARGEST_BLOCK_PX
    return Level(
        overview,
        width=shape[1],
        height=shape[0],
        block_width=shape[1] if is_one_lump else block[1],
        block_height=1 if is_one_lump else block[0],
        is_sequential=is_one_lump or dataset.driver in _SEQUENTIAL_DRIVERS,
        has_jpeg_blocks=bands.indexes == (1, 2, 3) and JpegBlocks.suit(dataset, overview),
    )


class _DamageListener(logging.Handler):
    """libjpeg only warns of damaged data, and fills the rest of the block with grey."""

    _DAMAGE = re.compile(r"Corrupt JPEG data: (?!.*extraneous bytes)|Premature end of JPEG")
    heard = threading.local()

    def emit(self, record: logging.LogRecord) -> None:
        if self._DAMAGE.search(record.getMessage()):
            self.heard.damage = True


logging.getLogger("rasterio").addHandler(_DamageListener(logging.WARNING))


class _Handle:
    """One thread's hold on a level."""

    def __init__(self, source: Source, bands: Bands, level: Level) -> None:
        self._bands = bands
        self._dataset = self._full = open_handle(source, level.overview)
        if bands.has_mask and level.overview is not None:
            self._full = open_handle(source)  # A mask made after the overviews is not in them.
        self.jpeg = JpegBlocks(self._dataset)

    def close(self) -> None:
        self._dataset.close()
        self._full.close()

    def values(self, window: Window) -> Values:
        dataset, indexes = self._dataset, self._bands.indexes
        if len({dataset.dtypes[index - 1] for index in indexes}) > 1:  # a VRT of mixed files
            return np.stack([dataset.read(index, window=window) for index in indexes])
        return np.asarray(dataset.read(indexes, window=window))

    def mask(self, window: Window) -> Picture | None:
        """0 where the raster's mask or alpha band says that there is no data."""
        dataset, bands = self._dataset, self._bands
        if bands.has_mask:
            down, across = np.divide(self._full.shape, dataset.shape)
            in_full = Window(*np.multiply(window.flatten(), (across, down, across, down)))
            shape = window.height, window.width
            return np.asarray(self._full.read_masks(bands.indexes[0], None, shape, in_full))
        if bands.alpha:
            return np.asarray(dataset.read(bands.alpha, window=window) > 0).view(np.uint8)
        return None


class Decoder:
    """Reads one level, with a handle for each thread that calls it."""

    def __init__(self, source: Source, bands: Bands, level: Level) -> None:
        self._source, self._bands, self._level = source, bands, level
        self._handles: dict[int, _Handle] = {}
        self._readable_rows = level.height
        self._failing_s = 0.0
        self.failure: str | None = None
        """Why the first read that failed did so."""

    def close(self) -> None:
        while self._handles:
            self._handles.popitem()[1].close()

    def values(self, window: Window) -> Values:
        """The window's raw values, with 0 where it is masked."""
        with self._reading(window) as handle:
            picture = np.empty((window.height, window.width, 3), np.uint8)
            if self._level.has_jpeg_blocks and handle.jpeg.read(window, picture):
                values: Values = picture.transpose(2, 0, 1)
            else:
                values = handle.values(window)
            if (mask := handle.mask(window)) is not None:
                values[:, mask == 0] = 0
            return values

    def show(self, window: Window, display: Display, out: Picture) -> None:
        """Fills `out` with the window as a picture, black where it is masked."""
        with self._reading(window) as handle:
            takes_short_cut = self._level.has_jpeg_blocks and isinstance(display, Unchanged)
            if not (takes_short_cut and handle.jpeg.read(window, out)):
                out[:] = display(handle.values(window))
            if (mask := handle.mask(window)) is not None and not mask.all():
                out[:] = cv2.copyTo(out, mask, np.zeros_like(out))

    @contextmanager
    def _reading(self, window: Window) -> Iterator[_Handle]:
        bottom = window.row_off + window.height
        if bottom > self._readable_rows or self._failing_s > _PATIENCE_S:
            raise Unreadable
        thread, started = threading.get_ident(), time.monotonic()
        _DamageListener.heard.damage = False
        with gdal_settings():
            try:
                if thread not in self._handles:
                    self._handles[thread] = _Handle(self._source, self._bands, self._level)
                yield self._handles[thread]
                if _DamageListener.heard.damage:
                    raise Unreadable("corrupt JPEG data")
            except (*GDAL_ERRORS, Unreadable) as error:
                self.failure = self.failure or first_cause(self._source, error)
                # GDAL reports some faults once only, and then serves the same blocks as good.
                if thread in self._handles:
                    self._handles.pop(thread).close()
                if self._level.is_sequential:
                    self._readable_rows = min(self._readable_rows, bottom - 1)
                if (waited_s := time.monotonic() - started) > 5:
                    self._failing_s += waited_s
                raise Unreadable from None
