"""A raster layer as the input of a job."""

from __future__ import annotations

from pathlib import Path
from typing import Any

from qgis.core import (
    QgsCoordinateTransformContext,
    QgsProcessingFeedback,
    QgsRasterLayer,
    QgsRasterNuller,
    QgsRasterPipe,
)

from ...backend.protocol import record
from ..worker_client import WORKER
from . import settings
from .area import Area
from .export import export_layer
from .grids import GridPlanner


class RasterInput:
    """Made on the main thread. It holds copies only, so the layer may go while the job runs."""

    def __init__(
        self, layer: QgsRasterLayer, area: Area | None, transforms: QgsCoordinateTransformContext
    ) -> None:
        self.name = settings.public_name(layer)
        is_unplaced = settings.is_plain_picture(layer) or not layer.crs().isValid()
        self.lent_crs = layer.crs() if is_unplaced else None
        """For a raster with no place on Earth, the CRS under which QGIS draws it."""
        self.failures: list[str] = []
        """What an export could not get, a line each."""
        self._direct = settings.direct_source(layer)
        self._bands = settings.shown_bands(layer)
        self._acquired = settings.acquired(layer)
        self._planner = GridPlanner(layer, self.name, area, transforms)
        self._pipe = _raw_pipe(layer)

    def needs_export(self, feedback: QgsProcessingFeedback) -> bool:
        if self._direct is None:
            return True
        arguments = {"source": record("Source", **self._direct)}
        return bool(WORKER.run("needs_export", arguments, is_cancelled=feedback.isCanceled))

    def direct_sources(self, **overrides: Any) -> list[dict[str, Any]]:
        """The layer's own file, as a `Source`. Overrides that are None are left out."""
        return [self._source(self._direct or {}, overrides)]

    def exported_sources(
        self, folder: Path, feedback: QgsProcessingFeedback, **overrides: Any
    ) -> list[dict[str, Any]]:
        """Copies in the folder, as `Source`s that carry the layer's own name."""
        export = export_layer(self._pipe, self._planner, self.name, folder, feedback)
        self.failures = export.failures
        fields = {"name": self.name, "bands": self._bands}
        return [self._source({**fields, "path": path}, overrides) for path in export.paths]

    def _source(self, fields: dict[str, Any], overrides: dict[str, Any]) -> dict[str, Any]:
        given = {name: value for name, value in overrides.items() if value is not None}
        return record("Source", **{"acquired": self._acquired, **fields, **given})


def _raw_pipe(layer: QgsRasterLayer) -> QgsRasterPipe:
    """The layer's values and nodata, with none of its styling."""
    pipe, provider = QgsRasterPipe(), layer.dataProvider()
    pipe.set(provider.clone())
    if provider.userNoDataValues(1):
        nuller = QgsRasterNuller()
        for band in range(1, provider.bandCount() + 1):
            nuller.setNoData(band, provider.userNoDataValues(band))
        pipe.insert(1, nuller)
    return pipe
