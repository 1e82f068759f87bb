"""Results with known scores and places, for tests of what happens after detection."""

from planesight.plugin.layer_tree import add_to_project
from qgis.core import (
    QgsCoordinateReferenceSystem,
    QgsCoordinateTransform,
    QgsFeature,
    QgsGeometry,
    QgsProject,
    QgsRectangle,
    QgsVectorLayer,
)
from qgis.PyQt.QtCore import QDate

from tests.plugin.helpers import UTM

SCORES = (0.99, 0.3, 0.8, 0.5, 0.9)
GROUND = QgsRectangle(499_600, 6_000_000, 500_400, 6_000_500)


def stand(number, shift_m=0):
    west = 499_700 + 32 * number + shift_m
    return QgsGeometry.fromRect(QgsRectangle(west, 6_000_200, west + 30, 6_000_230))


def temporary_result(source, acquired=None, shift_m=0, crs=UTM, as_points=False):
    picture = {"source": source, "acquired": acquired and QDate.fromString(acquired, "yyyy-MM-dd")}
    sizes = {"length_m": 30.0, "wingspan_m": 30.0, "heading_deg": 0.0}
    shapes = [stand(number, shift_m) for number in range(len(SCORES))]
    finds = [
        (
            shape.centroid() if as_points else shape,
            {"score": score, **picture, "model": "m", **sizes},
        )
        for shape, score in zip(shapes, SCORES, strict=True)
    ]
    scene = {**picture, "model": "m", "gsd_m": 0.5, "area_km2": 0.4, "threshold": 0.2}
    aircraft = _layer("Point" if as_points else "Polygon", crs, finds)
    searched = _layer("Polygon", crs, [(QgsGeometry.fromRect(GROUND), scene)])
    return add_to_project(aircraft, searched, "Airfield")


def _layer(kind, crs, rows):
    types = {"source": "string(0)", "model": "string(0)", "acquired": "date"}
    fields = "&".join(f"field={name}:{types.get(name, 'double')}" for name in rows[0][1])
    layer = QgsVectorLayer(f"{kind}?crs={crs}&{fields}", "", "memory")
    own = QgsCoordinateReferenceSystem(UTM)
    for shape, values in rows:
        shape.transform(QgsCoordinateTransform(own, layer.crs(), QgsProject.instance()))
        feature = QgsFeature(layer.fields())
        feature.setGeometry(shape)
        feature.setAttributes(list(values.values()))
        layer.dataProvider().addFeature(feature)
    return layer
