"""The imagery that is given to a gallery's algorithms: layers, files and folders."""

from __future__ import annotations

import os
from pathlib import Path
from tempfile import mkdtemp
from typing import Any

from qgis.core import (
    QgsCoordinateReferenceSystem,
    QgsGeometry,
    QgsProcessingAlgorithm,
    QgsProcessingContext,
    QgsProcessingFeedback,
    QgsProcessingParameters,
    QgsProcessingUtils,
    QgsRasterLayer,
)

from ...backend.protocol import Cancelled, PlaneSightError, without_secrets
from ..rasters.area import Area
from ..rasters.raster_input import RasterInput


class Imagery:
    """Made on the main thread, from the parameters INPUT and EXTENT."""

    def __init__(
        self,
        algorithm: QgsProcessingAlgorithm,
        parameters: dict[str, Any],
        context: QgsProcessingContext,
    ) -> None:
        self.failures: list[str] = []
        self.incomplete: list[str] = []
        """The names of the layers of which a server failed to send a part."""
        self._paths: list[Path] = []
        self._layers: list[RasterInput] = []
        area = None
        if parameters.get("EXTENT"):
            box = QgsGeometry.fromRect(algorithm.parameterAsExtent(parameters, "EXTENT", context))
            area = Area(box, algorithm.parameterAsExtentCrs(parameters, "EXTENT", context))
        self.area = area.as_record() if area else None
        given = parameters.get("INPUT") or []
        for value in given if isinstance(given, list) else [given]:
            if _is_unloaded_file(value, context):  # Opening it here would be slow, and add nothing.
                self._paths.append(Path(value).absolute())
                continue
            definition = algorithm.parameterDefinition("INPUT")
            layer = QgsProcessingParameters.parameterAsRasterLayer(definition, value, context)
            if layer is not None and layer.isValid():
                self._layers.append(RasterInput(layer, area, context.transformContext()))
            else:
                name = value.name() if isinstance(value, QgsRasterLayer) else str(value)
                problem = "missing, or not a raster that QGIS can open"
                self.failures.append(f"{without_secrets(name)}: {problem}")

    @property
    def lent_crs(self) -> QgsCoordinateReferenceSystem | None:
        """The CRS under which QGIS draws the first layer, if that has no place on Earth."""
        return self._layers[0].lent_crs if self._layers else None

    def sources(self, folder: Path, feedback: QgsProcessingFeedback) -> list[Any]:
        """As the backend takes them. Layers that only QGIS can read are copied into the folder."""
        sources: list[Any] = list(self._paths)
        for layer in self._layers:
            try:
                if layer.needs_export(feedback):
                    sources += layer.exported_sources(Path(mkdtemp(dir=folder)), feedback)
                else:
                    sources += layer.direct_sources()
            except Cancelled:
                raise
            except PlaneSightError as error:
                self.failures.append(str(error))
            if layer.failures:
                self.incomplete.append(layer.name)
                self.failures += layer.failures
        return sources


def _is_unloaded_file(value: object, context: QgsProcessingContext) -> bool:
    return (
        isinstance(value, str)
        and os.path.exists(value)
        and not value.lower().endswith((".ecw", ".sid"))
        and QgsProcessingUtils.mapLayerFromString(value, context, False) is None
    )
