"""The part of a raster to search. It always travels with its CRS."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

from qgis.core import (
    QgsCoordinateReferenceSystem,
    QgsFeatureRequest,
    QgsFeatureSource,
    QgsGeometry,
)

from ...backend.protocol import PlaneSightError, record


@dataclass(frozen=True)
class Area:
    geometry: QgsGeometry
    crs: QgsCoordinateReferenceSystem
    """Not valid where the geometry is in the raster's own coordinates."""

    def as_record(self) -> dict[str, Any]:
        return record("Area", wkt=self.geometry.asWkt(), crs_wkt=crs_wkt(self.crs))


def union_of(polygons: QgsFeatureSource) -> QgsGeometry:
    """All the polygons as one. Drawn ones often cross themselves, so each is repaired."""
    parts = []
    for feature in polygons.getFeatures(QgsFeatureRequest().setNoAttributes()):
        geometry = feature.geometry()
        geometry.convertToStraightSegment()
        parts += [part for part in geometry.makeValid().asGeometryCollection() if part.area() > 0]
    if not parts:
        raise PlaneSightError(f"{polygons.sourceName()}: there are no polygons to search in.")
    return QgsGeometry.unaryUnion(parts)


def crs_wkt(crs: QgsCoordinateReferenceSystem) -> str | None:
    """As WKT, because some CRSs have no authority's code."""
    preferred = QgsCoordinateReferenceSystem.WktVariant.WKT_PREFERRED
    return str(crs.toWkt(preferred)) if crs.isValid() else None
