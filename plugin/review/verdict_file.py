"""The layer `verdicts` of one GeoPackage. Every change is on disk when its call returns."""

from __future__ import annotations

from collections.abc import Sequence
from hashlib import sha256
from pathlib import Path

from qgis.core import (
    QgsApplication,
    QgsCoordinateReferenceSystem,
    QgsCoordinateTransform,
    QgsFeature,
    QgsGeometry,
    QgsProject,
    QgsVectorLayer,
    QgsVectorLayerExporter,
)

from ...backend.protocol import PlaneSightError
from ...backend.verdict_rules import VERDICT_FIELDS, VERDICTS_FORMAT, VERDICTS_LAYER, check_verdicts
from ..layers import open_table
from .finds import FIND_FIELDS, Find, Verdict, rows

_TYPES = {"verdict": "string", "source": "string", "decided": "string", "acquired": "date"}


def logbook_path(source: str | None) -> Path:
    """Where the QGIS profile keeps every verdict on a raster, whichever result it was made on."""
    name = sha256(str(source).encode(errors="replace")).hexdigest()[:24]
    return Path(QgsApplication.qgisSettingsDirPath(), "planesight", "verdicts", f"{name}.gpkg")


class VerdictFile:
    """Speaks in the given CRS, whichever the file has. Made by the first verdict."""

    def __init__(self, path: Path, crs: QgsCoordinateReferenceSystem) -> None:
        self.path, self._crs = path, crs
        self._layer = open_table(path, VERDICTS_LAYER)
        self._stored: dict[object, tuple[int, Verdict]] = {}
        if self._layer is None:
            return
        names = ("format", "verdict", "decided", *FIND_FIELDS)
        table = list(rows(self._layer, names))
        formats, words = ([values[at] for _, _, values in table] for at in (0, 1))
        check_verdicts(path, self._layer.fields().names(), formats, words)
        for feature_id, shape, (_, word, decided, *values) in table:
            find = Find(_moved(shape, self._layer.crs(), crs), *values)
            verdict = Verdict(word, find, decided or f"0 {feature_id}")
            self._stored[verdict.key] = feature_id, verdict

    @property
    def verdicts(self) -> list[Verdict]:
        return [verdict for _, verdict in self._stored.values()]

    def change(self, add: Sequence[Verdict], remove: Sequence[Verdict]) -> None:
        """Adds first, so that a failure in between loses nothing."""
        if add := [verdict for verdict in add if verdict.key not in self._stored]:
            layer = self._layer = self._create() if self._layer is None else self._layer
            is_added, features = layer.dataProvider().addFeatures(
                [self._feature(layer, verdict) for verdict in add]
            )
            self._require(is_added)
            for verdict, feature in zip(add, features):
                self._stored[verdict.key] = feature.id(), verdict
        keys = [verdict.key for verdict in remove if verdict.key in self._stored]
        if keys and self._layer is not None:
            feature_ids = [self._stored[key][0] for key in keys]
            self._require(self._layer.dataProvider().deleteFeatures(feature_ids))
            for key in keys:
                del self._stored[key]

    def _feature(self, layer: QgsVectorLayer, verdict: Verdict) -> QgsFeature:
        feature = QgsFeature(layer.fields())
        feature.setGeometry(_moved(verdict.about.geometry, self._crs, layer.crs()))
        feature["verdict"], feature["decided"] = verdict.word, verdict.decided
        feature["format"] = VERDICTS_FORMAT
        for name in FIND_FIELDS:
            feature[name] = getattr(verdict.about, name)
        return feature

    def _create(self) -> QgsVectorLayer:
        types = {**dict.fromkeys(VERDICT_FIELDS, "double"), **_TYPES, "format": "integer"}
        fields = "&".join(f"field={name}:{kind}(0,0)" for name, kind in types.items())
        model = QgsVectorLayer(f"Polygon?crs=EPSG:4326&{fields}", "", "memory")
        options = {"driverName": "GPKG", "layerName": VERDICTS_LAYER, "update": self.path.exists()}
        try:
            self.path.parent.mkdir(parents=True, exist_ok=True)
        except OSError:
            self._require(False)
        exporter = QgsVectorLayerExporter(
            str(self.path), "ogr", model.fields(), model.wkbType(), self._crs, False, options
        )
        del exporter  # which closes the file
        layer = open_table(self.path, VERDICTS_LAYER)
        self._require(layer is not None)
        return layer

    def _require(self, is_written: bool) -> None:
        if not is_written:
            cause = "it is read-only or locked by another program, or the disk is full"
            raise PlaneSightError(f"{self.path}: the verdict was not saved; {cause}")


def _moved(
    shape: QgsGeometry, old: QgsCoordinateReferenceSystem, new: QgsCoordinateReferenceSystem
) -> QgsGeometry:
    moved = QgsGeometry(shape)
    if old != new:
        moved.transform(QgsCoordinateTransform(old, new, QgsProject.instance()))
    return moved
