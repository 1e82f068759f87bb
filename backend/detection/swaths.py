"""Streaming a scene as swaths: wide strips that overlap, read one ahead of the networks."""

from collections.abc import Generator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from typing import Protocol

import numpy as np

from ..models.views import Pixels

SWATH_PIXELS = 44_000_000
WIDEST_PX = 32_768
ROW_STEP_PX = 512
"""Reads end on the edges of the blocks that files are usually stored in."""


class Canvas(Protocol):
    """What detection needs of a scene."""

    @property
    def width(self) -> int: ...

    @property
    def height(self) -> int: ...

    def read(self, col: int, row: int, out: Pixels) -> None: ...


@dataclass(frozen=True)
class Span:
    """One axis of a swath: it answers for `start` to `stop`, and holds `first` to `last`."""

    start: int
    stop: int
    first: int
    last: int


@dataclass(frozen=True)
class Swath:
    """Part of a scene. The cores of all swaths cover each pixel once; margins give context."""

    columns: Span
    rows: Span
    pixels: Pixels

    def core(self, slack_px: int = 0) -> tuple[int, int, int, int]:
        """The core's left, top, right and bottom in `pixels`, widened where there is room."""
        (left, right), (top, bottom) = (
            (
                max(span.start - slack_px, span.first) - span.first,
                min(span.stop + slack_px, span.last) - span.first,
            )
            for span in (self.columns, self.rows)
        )
        return left, top, right, bottom

    @property
    def core_pixels(self) -> int:
        return (self.columns.stop - self.columns.start) * (self.rows.stop - self.rows.start)


def spans(length: int, step: int, margin: int) -> list[Span]:
    """Cut an axis so that each piece's far margin ends on a multiple of `step`."""
    cuts = [0, *range(step - margin, length - margin, step), length]
    return [
        Span(start, stop, max(start - margin, 0), min(stop + margin, length))
        for start, stop in zip(cuts, cuts[1:], strict=False)
    ]


def swaths(scene: Canvas, margin_px: int) -> Generator[Swath, None, None]:
    """A scene's swaths. Rows that two share are copied, never decoded again."""
    rows_that_fit = SWATH_PIXELS // min(scene.width, WIDEST_PX) - 2 * margin_px
    step = max(rows_that_fit // ROW_STEP_PX, 2) * ROW_STEP_PX

    def read(columns: Span, rows: Span, above: Swath | None) -> Swath:
        pixels = np.empty((rows.last - rows.first, columns.last - columns.first, 3), np.uint8)
        shared = above.rows.last - rows.first if above and rows.start else 0
        if above and shared:
            pixels[:shared] = above.pixels[-shared:]
        scene.read(columns.first, rows.first + shared, pixels[shared:])
        return Swath(columns, rows, pixels)

    plan = [
        (columns, rows)
        for columns in spans(scene.width, WIDEST_PX, margin_px)
        for rows in spans(scene.height, step, margin_px)
    ]
    swath = read(*plan[0], None)
    with ThreadPoolExecutor(1) as reader:
        for columns, rows in plan[1:]:
            coming = reader.submit(read, columns, rows, swath)
            yield swath
            swath = coming.result()
    yield swath
