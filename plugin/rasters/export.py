"""Copies what only QGIS can read (XYZ, WMS, WMTS, ECW...) into temporary GeoTIFFs."""

from __future__ import annotations

import math
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from qgis.core import (
    Qgis,
    QgsFeedback,
    QgsNetworkAccessManager,
    QgsNetworkReplyContent,
    QgsProcessingFeedback,
    QgsProviderRegistry,
    QgsRasterBlockFeedback,
    QgsRasterFileWriter,
    QgsRasterPipe,
)
from qgis.PyQt.QtCore import Qt
from qgis.PyQt.QtNetwork import QNetworkReply, QNetworkRequest

from ...backend.protocol import Cancelled, PlaneSightError
from .grids import Grid, GridPlanner

EXPORT_LIMIT_PX = 1_000_000_000
ALPHA_BAND = 4
NOT_FOUND = "HTTP 404"


@dataclass(frozen=True)
class Export:
    """The copies, and a line on what the server failed to send, if anything."""

    paths: list[Path]
    failures: list[str]


@dataclass(frozen=True)
class _Part:
    path: Path
    blank_share: float
    faults: set[str]


def export_layer(
    pipe: QgsRasterPipe,
    planner: GridPlanner,
    name: str,
    folder: Path,
    feedback: QgsProcessingFeedback,
) -> Export:
    """Writes a file for each separate part of the area. What was not sent is transparent there."""
    plans = planner.plans()
    total_px = sum(grids[0].pixels for grids in plans)
    if total_px > EXPORT_LIMIT_PX:
        raise PlaneSightError(
            f"{name}: the area holds {total_px / 1e6:,.0f} megapixels, and the limit for a layer "
            f"read through QGIS is {EXPORT_LIMIT_PX / 1e6:,.0f}. Search a smaller area: the "
            "current view, a rectangle, or polygons round the airfields."
        )
    feedback.setProgressText("Fetching the imagery")
    paths, faults, missing_share, done_share = [], set(), 0.0, 0.0
    for number, grids in enumerate(plans):
        share = grids[0].pixels / total_px
        for grid in grids:
            fetching = _block_feedback(feedback, done_share, share)
            part = _export_part(pipe, grid, folder / f"part-{number}.tif", fetching, name)
            # A server's imagery often ends at a lower zoom than its layer claims.
            if part.blank_share < 1 or part.faults != {NOT_FOUND}:
                break
        done_share += share
        if part.blank_share < 1:
            paths.append(part.path)
        if part.blank_share > 0 and part.faults:
            missing_share += share * part.blank_share
            faults |= part.faults
    cause = ", ".join(sorted(faults))
    if not paths:
        problem = f"the server sent no imagery ({cause})" if faults else "there is no imagery here"
        raise PlaneSightError(f"{name}: {problem}.")
    failure = (
        f"{name}: {max(missing_share, 0.01):.0%} of the imagery was not searched, because the "
        f"server failed to send it ({cause})."
    )
    return Export(paths, [failure] if faults else [])


def _block_feedback(feedback: QgsFeedback, start: float, share: float) -> QgsRasterBlockFeedback:
    fetching = QgsRasterBlockFeedback()
    direct = Qt.ConnectionType.DirectConnection
    fetching.progressChanged.connect(
        lambda percent: feedback.setProgress(100 * start + share * percent), direct
    )
    feedback.canceled.connect(fetching.cancel, direct)
    if feedback.isCanceled():
        raise Cancelled("Cancelled.")
    return fetching


def _export_part(
    pipe: QgsRasterPipe, grid: Grid, path: Path, feedback: QgsRasterBlockFeedback, name: str
) -> _Part:
    provider = pipe.provider()
    writer = QgsRasterFileWriter(str(path))
    with _server_faults() as faults:
        result = writer.writeRaster(
            pipe, grid.width, grid.height, grid.extent, grid.crs, grid.transforms, feedback
        )
    if feedback.isCanceled():
        raise Cancelled("Cancelled.")
    if result != Qgis.RasterFileWriterResult.Success:
        raise PlaneSightError(f"{name}: QGIS could not copy it to {path.parent}. Is the disk full?")
    is_picture = provider.dataType(1) in (Qgis.DataType.ARGB32, Qgis.DataType.ARGB32_Premultiplied)
    if feedback.errors():
        faults = faults or {"unreadable data"}
        if not is_picture:  # no transparency says which pixels are missing
            raise PlaneSightError(f"{name}: QGIS could not read all of it ({', '.join(faults)}).")
    return _Part(path, _transparent_share(path) if is_picture and faults else 0, faults)


@contextmanager
def _server_faults() -> Iterator[set[str]]:
    """Collects why this thread's requests failed. QGIS's export reports success regardless."""
    faults: set[str] = set()

    def note(reply: QgsNetworkReplyContent) -> None:
        status = reply.attribute(QNetworkRequest.Attribute.HttpStatusCodeAttribute)
        if status and status >= 400:
            faults.add(f"HTTP {status}")
        elif reply.error() != QNetworkReply.NetworkError.NoError:
            faults.add("no answer")
        elif status == 200 and bytes(reply.rawHeader(b"Content-Type")).startswith(_NOT_PICTURES):
            faults.add("an answer that is no picture")

    finished = QgsNetworkAccessManager.instance().finished[QgsNetworkReplyContent]
    finished.connect(note, Qt.ConnectionType.DirectConnection)
    try:
        yield faults
    finally:
        finished.disconnect(note)


_NOT_PICTURES = (b"text/", b"application/json", b"application/xml", b"application/vnd.ogc")


def _transparent_share(path: Path) -> float:
    copy = QgsProviderRegistry.instance().createProvider("gdal", str(path))
    opacity = copy.bandStatistics(ALPHA_BAND).mean
    return 0.0 if math.isclose(opacity, 255) else float(1 - opacity / 255)
