"""How a search's hits are drawn: in another colour than aircraft, each with its rank."""

from __future__ import annotations

from qgis.core import (
    Qgis,
    QgsFillSymbol,
    QgsPalLayerSettings,
    QgsProperty,
    QgsSimpleLineSymbolLayer,
    QgsSingleSymbolRenderer,
    QgsSymbol,
    QgsTextFormat,
    QgsVectorLayer,
    QgsVectorLayerSimpleLabeling,
)
from qgis.PyQt.QtGui import QColor

from .style import HALO

PINK = "#ff8cc6"


def style_hits(layer: QgsVectorLayer) -> None:
    edge = {"style": "no", "outline_color": HALO, "outline_width": "0.9", "joinstyle": "miter"}
    symbol = QgsFillSymbol.createSimple(edge)
    symbol.appendSymbolLayer(QgsSimpleLineSymbolLayer(QColor(PINK), 0.45))
    fading = QgsProperty.fromExpression('max(50, 105 - 5 * "rank")')  # so that the best stand out
    symbol.setDataDefinedProperty(QgsSymbol.Property.PropertyOpacity, fading)
    layer.setRenderer(QgsSingleSymbolRenderer(symbol))

    text = QgsTextFormat()
    text.setColor(QColor(PINK))
    text.setSize(11)
    text.setForcedBold(True)
    text.buffer().setEnabled(True)
    text.buffer().setColor(QColor(20, 20, 20))
    ranks = QgsPalLayerSettings()
    ranks.setFormat(text)
    ranks.fieldName = "rank"
    # In a corner, where it hides nothing that the hit was found for.
    ranks.geometryGenerator = "start_point($geometry)"
    ranks.geometryGeneratorType = Qgis.GeometryType.Point
    ranks.geometryGeneratorEnabled = True
    ranks.placement = Qgis.LabelPlacement.OverPoint
    ranks.quadOffset = Qgis.LabelQuadrantPosition.BelowRight
    ranks.xOffset, ranks.yOffset = 1.2, 0.4
    precedence = QgsProperty.fromExpression('10 / sqrt("rank")')
    ranks.dataDefinedProperties().setProperty(QgsPalLayerSettings.Property.Priority, precedence)
    layer.setLabeling(QgsVectorLayerSimpleLabeling(ranks))
    layer.setLabelsEnabled(True)
