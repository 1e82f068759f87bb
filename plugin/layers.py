"""Layers that are tables of a GeoPackage."""

from __future__ import annotations

from pathlib import Path
from typing import Any

from qgis.core import QgsProviderRegistry, QgsVectorFileWriter, QgsVectorLayer

from ..backend.protocol import PlaneSightError


def open_table(geopackage: Path, table: str) -> QgsVectorLayer | None:
    """A layer outside the project. None if the file or the table is not there."""
    if not geopackage.is_file():
        return None
    # Asked first, since QGIS logs an error for a layer that it fails to open.
    if table not in [each.name() for each in _ogr().querySublayers(str(geopackage))]:
        return None
    options = QgsVectorLayer.LayerOptions(loadDefaultStyle=False)
    options.skipCrsValidation = True
    layer = QgsVectorLayer(f"{geopackage}|layername={table}", table, "ogr", options)
    return layer if layer.isValid() else None


def geopackage_of(layer: QgsVectorLayer) -> Path | None:
    if layer.providerType() != "ogr":
        return None
    path = Path(_ogr().decodeUri(layer.source())["path"])
    return path if path.suffix.lower() == ".gpkg" else None


def write_table(layer: QgsVectorLayer, geopackage: Path, table: str) -> None:
    """Adds the layer to a scratch file as it shows: filtered, and with edits not yet saved."""
    options = QgsVectorFileWriter.SaveVectorOptions()
    options.driverName, options.layerName = "GPKG", table
    # A merged layer's own `fid` often repeats.
    options.attributes = [n for n, name in enumerate(layer.fields().names()) if name != "fid"]
    if geopackage.exists():
        options.actionOnExistingFile = (
            QgsVectorFileWriter.ActionOnExistingFile.CreateOrOverwriteLayer
        )
    error, cause, *_ = QgsVectorFileWriter.writeAsVectorFormatV3(
        layer, str(geopackage), layer.transformContext(), options
    )
    if error != QgsVectorFileWriter.WriterError.NoError:
        raise PlaneSightError(f"{layer.name()}: can't be copied ({cause})")


def set_everywhere(layer: QgsVectorLayer, field: str, value: object) -> None:
    """Gives every feature the value, if the layer has that field."""
    if (position := layer.fields().indexOf(field)) >= 0:
        changes = {feature_id: {position: value} for feature_id in layer.allFeatureIds()}
        layer.dataProvider().changeAttributeValues(changes)


def _ogr() -> Any:
    return QgsProviderRegistry.instance().providerMetadata("ogr")
