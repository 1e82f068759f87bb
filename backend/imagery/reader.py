"""Pictures from one level of a raster: decoded in pieces on all cores, with bounded memory."""

import math
import os
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import suppress
from functools import partial

import cv2
import numpy as np
import shapely
from rasterio.env import set_gdal_config
from rasterio.windows import Window
from shapely.geometry.base import BaseGeometry

from .bands import Bands
from .decoder import Decoder, Level, Unreadable
from .source import Source
from .stretch import Display, Picture, Values, choose_display

_THREADS = min(8, os.cpu_count() or 1)
_GDAL_CACHE_BYTES = 128 * 2**20  # GDAL's default is a twentieth of the machine's memory.
_PIECE_PX = (1024, 512)
_SALVAGE_PX = (256, 32)  # After a failure: the side of a tile, and the rows of a strip, to retry.
_SAMPLE_PX = 96
_HEARTBEAT_S = 0.2


class Reader:
    """Reads pictures in the level's own pixels, or smaller by whole factors."""

    def __init__(self, source: Source, bands: Bands, level: Level, wanted: BaseGeometry) -> None:
        """`wanted` is the part of the level that is worth decoding."""
        self._bands, self._level, self._wanted = bands, level, wanted
        self._decoder = Decoder(source, bands, level)
        self._pool = ThreadPoolExecutor(1 if level.is_sequential else _THREADS, "decode")
        self._was_sampled = False
        self._last_beat_s = time.monotonic()
        self.display: Display | None = None
        self.failed: list[Window] = []

    @property
    def failure(self) -> str | None:
        return self._decoder.failure

    def close(self) -> None:
        self._pool.shutdown(cancel_futures=True)
        self._decoder.close()

    def read(
        self, window: Window, shrink: tuple[int, int], out: Picture, heartbeat: Callable[[], None]
    ) -> None:
        """Fills `out` with a window whose corner is a multiple of `shrink`, black if no data.

        `heartbeat` is called several times a second meanwhile, and may raise to stop the work.
        """
        if not self._was_sampled:
            self._was_sampled = True
            set_gdal_config("GDAL_CACHEMAX", _GDAL_CACHE_BYTES)
            self._run([self._sample], heartbeat)
        tasks: list[Callable[[], None]] = []
        for piece in cut(window, *self._piece_size(shrink)):
            col = (piece.col_off - window.col_off) // shrink[0]
            row = (piece.row_off - window.row_off) // shrink[1]
            cols, rows = math.ceil(piece.width / shrink[0]), math.ceil(piece.height / shrink[1])
            part = out[row : row + rows, col : col + cols]
            if self._wanted.intersects(outline(piece)):
                tasks.append(partial(self._read_piece, piece, shrink, part))
            else:
                part[:] = 0
        # Until there is a stretch, any piece may be the one to give it, so they go in turn.
        while tasks and self.display is None:
            self._run([tasks.pop(0)], heartbeat)
        self._run(tasks, heartbeat)

    def _run(self, tasks: list[Callable[[], None]], heartbeat: Callable[[], None]) -> None:
        for future in [self._pool.submit(task) for task in tasks]:
            is_done = False
            while not is_done:
                is_done = not wait([future], timeout=_HEARTBEAT_S).not_done
                if time.monotonic() - self._last_beat_s >= _HEARTBEAT_S:
                    self._last_beat_s = time.monotonic()
                    heartbeat()
            future.result()

    def _piece_size(self, shrink: tuple[int, int]) -> tuple[int, int]:
        """Whole blocks, so that no two threads decode the same one."""
        level, (width, height) = self._level, _PIECE_PX
        if level.is_striped:
            width, height = level.width, min(height, max(16, 2**21 // level.width))
        across = math.lcm(level.block_width, shrink[0])
        down = math.lcm(level.block_height, shrink[1])
        return math.ceil(width / across) * across, math.ceil(height / down) * down

    def _read_piece(self, piece: Window, shrink: tuple[int, int], out: Picture) -> None:
        if shrink == (1, 1):
            return self._show(piece, out)
        rows, cols = out.shape[:2]
        full = np.empty((rows * shrink[1], cols * shrink[0], 3), np.uint8)
        self._show(piece, full[: piece.height, : piece.width])
        full[piece.height :] = full[piece.height - 1]
        full[:, piece.width :] = full[:, piece.width - 1 : piece.width]
        out[:] = cv2.resize(full, (cols, rows), interpolation=cv2.INTER_AREA)

    def _show(self, piece: Window, out: Picture) -> None:
        try:
            if self.display is None:  # The samples all missed the little that is valid.
                self.display = choose_display(self._bands, [self._decoder.values(piece)])
            if self.display is None:
                out[:] = 0
            else:
                self._decoder.show(piece, self.display, out)
        except Unreadable:
            self._salvage(piece, out)

    def _salvage(self, piece: Window, out: Picture) -> None:
        level, (side, rows) = self._level, _SALVAGE_PX
        size = (level.width, rows) if level.is_striped else (side, side)
        parts = list(cut(piece, max(size[0], level.block_width), max(size[1], level.block_height)))
        if len(parts) == 1:
            out[:] = 0
            self.failed.append(piece)
            return
        for part in parts:
            col, row = part.col_off - piece.col_off, part.row_off - piece.row_off
            self._show(part, out[row : row + part.height, col : col + part.width])

    def _sample(self) -> None:
        self.display = choose_display(self._bands, self._samples())

    def _samples(self) -> Iterator[Values]:
        """Small windows, spread evenly over what is wanted, from the top down."""
        left, top, right, bottom = map(round, self._wanted.bounds)
        width, height = min(_SAMPLE_PX, right - left), min(_SAMPLE_PX, bottom - top)
        most = 8 if self._level.block_height > 512 else 12  # Each one costs a whole block.
        for row in np.linspace(top, bottom - height, min(most, (bottom - top) // height)):
            for col in np.linspace(left, right - width, min(most, (right - left) // width)):
                with suppress(Unreadable):
                    yield self._decoder.values(Window(int(col), int(row), width, height))


def cut(window: Window, width: int, height: int) -> Iterator[Window]:
    """The window's parts, row by row, cut at the multiples of a width and a height."""
    (top, bottom), (left, right) = window.toranges()
    for y in range(top - top % height, bottom, height):
        for x in range(left - left % width, right, width):
            col, row = max(x, left), max(y, top)
            yield Window(col, row, min(x + width, right) - col, min(y + height, bottom) - row)


def outline(window: Window) -> BaseGeometry:
    (top, bottom), (left, right) = window.toranges()
    return shapely.box(left, top, right, bottom)
