"""How results are drawn. Yellow over a dark halo reads on concrete, grass, sand and snow."""

from __future__ import annotations

from qgis.core import (
    Qgis,
    QgsFillSymbol,
    QgsGeometryGeneratorSymbolLayer,
    QgsMarkerSymbol,
    QgsProperty,
    QgsSimpleLineSymbolLayer,
    QgsSingleSymbolRenderer,
    QgsSymbol,
    QgsSymbolLayer,
    QgsVectorLayer,
)
from qgis.PyQt.QtGui import QColor

YELLOW = "#ffd43b"
HALO = "20,20,20,150"

# An oriented polygon starts with the edge across the nose. A wedge stands on it, pointing ahead.
_NOSE = """
CASE WHEN "heading_deg" IS NOT NULL THEN
with_variable('edge', make_line(point_n($geometry, 1), point_n($geometry, 2)),
with_variable('nose', centroid(@edge),
make_polygon(make_line(
    line_interpolate_point(@edge, 0.32 * length(@edge)),
    end_point(extend(make_line(centroid($geometry), @nose), 0, 0.22 * length(@edge))),
    line_interpolate_point(@edge, 0.68 * length(@edge))
))))
END"""

_MAP_TIP = """<b>[% round(100 * "score") %]%</b>[% coalesce(
' · ' || round("length_m") || ' m long · ' || round("wingspan_m") || ' m span', '') %][% coalesce(
' · heading ' || round("heading_deg") || '°', '') %]"""


def style_aircraft(layer: QgsVectorLayer) -> None:
    """Outlines with a wedge at the nose. An aircraft of unknown heading gets none."""
    is_points = layer.geometryType() == Qgis.GeometryType.Point
    layer.setRenderer(QgsSingleSymbolRenderer(_point_symbol() if is_points else _outline_symbol()))
    layer.setMapTipTemplate(_MAP_TIP)


def style_searched(layer: QgsVectorLayer) -> None:
    """A quiet dashed edge, which hides nothing."""
    edge = {"style": "no", "outline_style": "dash", "outline_color": "255,255,255,200"}
    layer.setRenderer(QgsSingleSymbolRenderer(QgsFillSymbol.createSimple(edge)))


def _outline_symbol() -> QgsSymbol:
    symbol = QgsFillSymbol.createSimple(
        {"color": "255,212,59,18", "outline_color": HALO, "outline_width": "0.9"}
    )
    symbol.appendSymbolLayer(QgsSimpleLineSymbolLayer(QColor(YELLOW), 0.45))
    nose = QgsGeometryGeneratorSymbolLayer.create({"geometryModifier": _NOSE, "SymbolType": "Fill"})
    nose.setSubSymbol(QgsFillSymbol.createSimple({"color": YELLOW, "outline_color": HALO}))
    symbol.appendSymbolLayer(nose)
    return symbol


def _point_symbol() -> QgsSymbol:
    symbol = QgsMarkerSymbol.createSimple({"color": YELLOW, "outline_color": HALO, "size": "3.5"})
    shape = QgsProperty.fromExpression("""if("heading_deg" IS NULL, 'circle', 'arrow')""")
    symbol.symbolLayer(0).setDataDefinedProperty(QgsSymbolLayer.Property.PropertyName, shape)
    symbol.setDataDefinedAngle(QgsProperty.fromExpression('coalesce("heading_deg", 0)'))
    return symbol
