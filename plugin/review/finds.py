"""Finds, verdicts and searched scenes, read out of QGIS's features into plain values."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from datetime import datetime, timezone
from typing import Any

from qgis.core import Qgis, QgsGeometry, QgsVariantUtils, QgsVectorLayer
from qgis.PyQt.QtCore import QDate, QDateTime

from ...backend.verdict_rules import MEASURES, Spot, same_day

FIND_FIELDS = ("source", "acquired", "score", *MEASURES)


@dataclass
class Find:
    """An aircraft, or what may be one, in one picture."""

    geometry: QgsGeometry = field(compare=False)
    source: str | None
    acquired: str | None
    score: float | None = None
    length_m: float | None = None
    wingspan_m: float | None = None
    heading_deg: float | None = None
    spot: Spot = field(init=False)

    def __post_init__(self) -> None:
        box = self.geometry.boundingBox()
        bounds = box.xMinimum(), box.yMinimum(), box.xMaximum(), box.yMaximum()
        self.spot = Spot(self.source, self.acquired, *bounds)

    @property
    def is_point(self) -> bool:
        return bool(self.geometry.type() == Qgis.GeometryType.Point)


@dataclass(frozen=True)
class Verdict:
    word: str
    about: Find
    decided: str = field(default_factory=lambda: datetime.now(timezone.utc).isoformat())

    @property
    def key(self) -> tuple[object, ...]:
        """The same in every file that holds this verdict."""
        return self.word, self.about.source, self.decided


@dataclass(frozen=True)
class Scene:
    """The ground that was searched in one picture. None where the result does not say."""

    ground: QgsGeometry | None
    source: str | None
    acquired: str | None
    area_km2: float | None = None

    def saw(self, find: Find) -> bool:
        is_mine = find.source == self.source and same_day(find.acquired, self.acquired)
        return is_mine and self.covers(find.geometry)

    def covers(self, shape: QgsGeometry) -> bool:
        return self.ground is None or self.ground.contains(shape.boundingBox().center())


def rows(layer: QgsVectorLayer, names: Sequence[str]) -> Iterator[tuple[int, Any, list[Any]]]:
    """Each feature's id, geometry and named values. A feature with no shape has no place."""
    positions = [layer.fields().indexOf(name) for name in names]
    for feature in layer.getFeatures():
        if feature.hasGeometry():
            values = feature.attributes()
            plain = [_plain(values[at]) if at >= 0 else None for at in positions]
            yield feature.id(), feature.geometry(), plain


def _plain(value: Any) -> Any:
    if isinstance(value, (float, str)):
        return value
    if QgsVariantUtils.isNull(value):
        return None
    return value.toString("yyyy-MM-dd") if isinstance(value, (QDate, QDateTime)) else value
