"""The layout of the report's chart: a stacked bar for each date."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

from .tables import CLASSES, Rows

WIDTH, HEIGHT = 1000, 300
LEFT, TOP, BOTTOM = 56, 26, 256
_MOST_LABELS = 11
_MOST_TOTALS = 24


@dataclass(frozen=True)
class Bar:
    title: str
    total: int
    share: float | None
    """Of all the report's ground, if that is clearly less than the whole."""
    x: float
    """Its middle."""
    top: float
    parts: list[tuple[str, int, float, float]]
    """class, count, y and height"""
    has_label: bool


@dataclass(frozen=True)
class Chart:
    bars: list[Bar]
    bar_width: float
    ticks: list[tuple[int, float]]
    """value and y"""
    has_totals: bool


def lay_out(
    titles: Sequence[str], by_class: Sequence[Rows], shares: Sequence[float | None]
) -> Chart:
    most = max(1, *(int(counts.sum()) for counts in by_class))
    power = 10 ** max(0, math.floor(math.log10(most / 5)))
    tick = next(step * power for step in (1, 2, 5, 10) if most <= 5 * step * power)
    tick_count = math.ceil(most / tick)
    unit = (BOTTOM - TOP) / (tick * tick_count)
    pitch, label_every = (WIDTH - LEFT) / len(titles), math.ceil(len(titles) / _MOST_LABELS)
    bars = []
    for number, (title, counts, share) in enumerate(zip(titles, by_class, shares, strict=True)):
        tops = (BOTTOM - unit * counts.cumsum()).round(2).tolist()
        parts = [
            (name, count, top, round(count * unit, 2))
            for name, count, top in zip(CLASSES, counts.tolist(), tops, strict=True)
            if count
        ]
        x = round(LEFT + pitch * (number + 0.5), 2)
        has_label = (len(titles) - 1 - number) % label_every == 0
        bars.append(Bar(title, int(counts.sum()), share, x, tops[-1], parts, has_label))
    ticks = [(tick * n, round(BOTTOM - unit * tick * n, 2)) for n in range(tick_count + 1)]
    return Chart(bars, round(min(0.68 * pitch, 84), 2), ticks, len(titles) <= _MOST_TOTALS)
