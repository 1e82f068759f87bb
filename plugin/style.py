"""How results are drawn. Yellow over a dark halo reads on concrete, grass, sand and snow."""

from __future__ import annotations

from qgis.core import (
    Qgis,
    QgsCategorizedSymbolRenderer,
    QgsFillSymbol,
    QgsGeometryGeneratorSymbolLayer,
    QgsMarkerSymbol,
    QgsProperty,
    QgsRendererCategory,
    QgsSimpleLineSymbolLayer,
    QgsSingleSymbolRenderer,
    QgsSymbol,
    QgsSymbolLayer,
    QgsVariantUtils,
    QgsVectorLayer,
)
from qgis.PyQt.QtGui import QColor

from ..backend.verdict_rules import ACCEPTED, ADDED, REJECTED

YELLOW = "#ffd43b"
BLUE = "#4dabf7"
HALO = "20,20,20,150"
VERDICT_COLOURS = {ACCEPTED: "#51cf66", REJECTED: "#ff6b6b", ADDED: BLUE}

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

_CROSS = """collect_geometries(
make_line(point_n($geometry, 1), point_n($geometry, 3)),
make_line(point_n($geometry, 2), point_n($geometry, 4)))"""

_MAP_TIP = """<b>[% round(100 * "score") %]%</b>[% coalesce(
' · ' || round("length_m") || ' m long · ' || round("wingspan_m") || ' m span', '') %][% coalesce(
' · heading ' || round("heading_deg") || '°', '') %]"""


def style_aircraft(layer: QgsVectorLayer) -> None:
    """Outlines with a wedge at the nose. An aircraft of unknown heading gets none."""
    is_points = layer.geometryType() == Qgis.GeometryType.Point
    layer.setRenderer(QgsSingleSymbolRenderer(_point_symbol() if is_points else _outline_symbol()))
    layer.setMapTipTemplate(_MAP_TIP)
    follow_time(layer)


def style_searched(layer: QgsVectorLayer) -> None:
    """A quiet dashed edge, which hides nothing."""
    edge = {"style": "no", "outline_style": "dash", "outline_color": "255,255,255,200"}
    layer.setRenderer(QgsSingleSymbolRenderer(QgsFillSymbol.createSimple(edge)))
    follow_time(layer)


def style_verdicts(layer: QgsVectorLayer) -> None:
    """Each over its find's own outline. A rejected one is struck through, for those who can't
    tell red from green.
    """
    categories = []
    for word, colour in VERDICT_COLOURS.items():
        symbol = _outline_symbol(colour)
        if word == REJECTED:
            cross = {"geometryModifier": _CROSS, "SymbolType": "Line"}
            symbol.appendSymbolLayer(QgsGeometryGeneratorSymbolLayer.create(cross))
            symbol.symbolLayer(3).subSymbol().setColor(QColor(colour))
            symbol.symbolLayer(3).subSymbol().setWidth(0.45)
        categories.append(QgsRendererCategory(word, symbol, word))
    layer.setRenderer(QgsCategorizedSymbolRenderer("verdict", categories))
    follow_time(layer)


def follow_time(layer: QgsVectorLayer) -> None:
    """Has the temporal controller show each feature on the day of its `acquired`, if it has one."""
    position = layer.fields().indexOf("acquired")
    if position < 0 or all(map(QgsVariantUtils.isNull, layer.uniqueValues(position, 2))):
        return
    temporal = layer.temporalProperties()
    temporal.setMode(Qgis.VectorTemporalMode.FeatureDateTimeInstantFromField)
    temporal.setStartField("acquired")
    temporal.setIsActive(True)


def _outline_symbol(colour: str = YELLOW) -> QgsSymbol:
    symbol = QgsFillSymbol.createSimple(
        {"color": f"#12{colour[1:]}", "outline_color": HALO, "outline_width": "0.9"}
    )
    symbol.appendSymbolLayer(QgsSimpleLineSymbolLayer(QColor(colour), 0.45))
    nose = QgsGeometryGeneratorSymbolLayer.create({"geometryModifier": _NOSE, "SymbolType": "Fill"})
    nose.setSubSymbol(QgsFillSymbol.createSimple({"color": colour, "outline_color": HALO}))
    symbol.appendSymbolLayer(nose)
    return symbol


def _point_symbol() -> QgsSymbol:
    symbol = QgsMarkerSymbol.createSimple({"color": YELLOW, "outline_color": HALO, "size": "3.5"})
    shape = QgsProperty.fromExpression("""if("heading_deg" IS NULL, 'circle', 'arrow')""")
    symbol.symbolLayer(0).setDataDefinedProperty(QgsSymbolLayer.Property.PropertyName, shape)
    symbol.setDataDefinedAngle(QgsProperty.fromExpression('coalesce("heading_deg", 0)'))
    return symbol
