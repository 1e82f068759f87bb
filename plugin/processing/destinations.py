"""Brings the backend's layers from its temporary GeoPackage to an algorithm's outputs."""

from __future__ import annotations

import os
from pathlib import Path
from typing import Any

from qgis.core import (
    QgsCoordinateReferenceSystem,
    QgsFeatureSink,
    QgsFields,
    QgsProcessingAlgorithm,
    QgsProcessingContext,
    QgsProcessingException,
    QgsProcessingFeedback,
    QgsProcessingParameters,
    QgsVectorLayer,
)

from ...backend.protocol import PlaneSightError
from ..worker_client import WORKER

BACKEND_FORMATS = (".gpkg", ".geojson", ".csv")
"""The backend writes these whole or not at all, and keeps a GeoPackage's other layers."""


class Destinations:
    """Checks the outputs when made, so that a long job is not wasted on one that would fail."""

    def __init__(
        self,
        algorithm: QgsProcessingAlgorithm,
        parameters: dict[str, Any],
        context: QgsProcessingContext,
        feedback: QgsProcessingFeedback,
        tables: dict[str, str],
    ) -> None:
        """`tables` names the backend's layer for each output parameter."""
        self._algorithm, self._parameters, self._context = algorithm, parameters, context
        self._feedback = feedback
        self._overwrite = algorithm.parameterAsBoolean(parameters, "OVERWRITE", context)
        self._tables = tables
        self._sinks: list[str] = []
        self._files: dict[Path, list[str]] = {}
        for name in filter(parameters.get, tables):
            destination = QgsProcessingParameters.parameterAsOutputLayer(
                algorithm.parameterDefinition(name), parameters[name], context, True
            )
            path = Path(destination).absolute()
            if path.suffix.lower() in BACKEND_FORMATS and not destination.startswith("memory:"):
                self._files.setdefault(path, []).append(name)
            elif not self._overwrite and os.path.isfile(path):
                raise PlaneSightError(f"{path}: already exists; choose another name, or Overwrite")
            else:
                self._sinks.append(name)
        for path, names in self._files.items():
            if len(names) > 1 and not _is_geopackage(path):
                raise PlaneSightError(f"{path}: only a GeoPackage can hold both outputs")
            self._run("check_output", path)

    def deliver(self, draft: Path, crs: QgsCoordinateReferenceSystem | None) -> dict[str, str]:
        """Writes every output, and returns the algorithm's results for them.

        `crs` replaces the draft's own, in outputs that QGIS writes.
        """
        results = {name: self._fill_sink(name, draft, crs) for name in self._sinks}
        for path, names in self._files.items():
            is_new = not path.exists()
            for note in self._run("copy_layers", path, draft=draft) or ():
                self._feedback.pushWarning(note)
            results.update({name: self._announce(name, path, is_new) for name in names})
        return results

    def _run(self, job: str, path: Path, **arguments: Any) -> Any:
        names = self._files[path]
        if _is_geopackage(path) and "OUTPUT" in names:
            names = list(self._tables)  # as from the command, it also says what was searched
        tables = [self._tables[name] for name in names]
        arguments.update(out=path, names=tables, overwrite=self._overwrite)
        return WORKER.run(job, arguments, is_cancelled=self._feedback.isCanceled)

    def _announce(self, name: str, path: Path, is_new: bool) -> str:
        """The layer's address, which QGIS will open if the user asked for that."""
        is_first_layer = (is_new and name == "OUTPUT") or not _is_geopackage(path)
        address = str(path) if is_first_layer else f"{path}|layername={self._tables[name]}"
        if project := getattr(self._parameters[name], "destinationProject", None):
            title = self._parameters[name].destinationName or self._tables[name]
            details = QgsProcessingContext.LayerDetails(title, project, name)
            self._context.addLayerToLoadOnCompletion(address, details)
        return address

    def _fill_sink(self, name: str, draft: Path, crs: QgsCoordinateReferenceSystem | None) -> str:
        options = QgsVectorLayer.LayerOptions(loadDefaultStyle=False)
        options.skipCrsValidation = True
        layer = QgsVectorLayer(f"{draft}|layername={self._tables[name]}", "", "ogr", options)
        fields = QgsFields(layer.fields())
        fields.remove(0)  # the GeoPackage's own feature id
        features = list(layer.getFeatures())
        for feature in features:
            feature.deleteAttribute(0)
        crs = layer.crs() if crs is None else crs
        sink, address = self._algorithm.parameterAsSink(
            self._parameters, name, self._context, fields, layer.wkbType(), crs
        )
        if not sink.addFeatures(features, QgsFeatureSink.Flag.FastInsert):
            raise QgsProcessingException(f"{address}: can't be written ({sink.lastError()})")
        return str(address)


def _is_geopackage(path: Path) -> bool:
    return path.suffix.lower() == ".gpkg"
