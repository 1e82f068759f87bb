"""What QGIS knows about a layer that its file does not: address, bands, CRS, nodata and date."""

from __future__ import annotations

import math
import re
from typing import Any
from urllib.parse import unquote

from qgis.core import (
    Qgis,
    QgsMultiBandColorRenderer,
    QgsProviderRegistry,
    QgsRasterLayer,
    QgsRectangle,
)

from ...backend.protocol import without_secrets
from .area import crs_wkt


def public_name(layer: QgsRasterLayer) -> str:
    """The layer's own address, without its password or key."""
    parts = _parts(layer)
    if layer.providerType() == "gdal":
        return without_secrets(_gdal_address(parts))
    if not parts.get("url"):  # a database, whose address holds its login
        return str(layer.name())
    served = parts.get("layers") or parts.get("identifier") or parts.get("layer") or ""
    listed = served if isinstance(served, str) else ", ".join(served)
    # Twice, since escapes may hide where a password ends, or where the query starts.
    address = without_secrets(unquote(without_secrets(parts["url"])))
    return f"{address} ({listed})" if listed else address


def direct_source(layer: QgsRasterLayer) -> dict[str, Any] | None:
    """The fields of a `Source` that reads the layer as QGIS does. None if only QGIS can."""
    parts, provider = _parts(layer), layer.dataProvider()
    if layer.providerType() != "gdal" or parts.get("authcfg") or parts.get("credentialOptions"):
        return None
    bands = shown_bands(layer)
    nodata = _nodata_ranges(layer, bands[0] if bands else 1)
    if len(nodata) > 1 or any(low != high for low, high in nodata):
        return None
    is_users_crs = layer.crs() != provider.crs() and not is_plain_picture(layer)
    return {
        "path": _gdal_address(parts),
        "open_options": dict(option.split("=", 1) for option in parts.get("openOptions", ())),
        # QGIS shows the first three bands until told otherwise, even of a file labelled BGR.
        "bands": None if bands == [1, 2, 3] and _labels_its_colours(layer) else bands,
        "crs_wkt": crs_wkt(layer.crs()) if is_users_crs else None,
        "nodata": nodata[0][0] if nodata else None,
    }


def shown_bands(layer: QgsRasterLayer) -> list[int] | None:
    """The renderer's red, green and blue, or its one band. None where there is no choice."""
    renderer = layer.renderer()
    if renderer is None or layer.bandCount() == 1:
        return None
    if isinstance(renderer, QgsMultiBandColorRenderer):
        colours = [renderer.redBand(), renderer.greenBand(), renderer.blueBand()]
        return colours if min(colours) > 0 else None
    return list(renderer.usesBands()[:1]) or None


def acquired(layer: QgsRasterLayer) -> str | None:
    """The day on which the layer's fixed time, or time range, starts."""
    temporal = layer.temporalProperties()
    # By name, since only the newest QGIS has the second.
    is_fixed = temporal.isActive() and temporal.mode().name in (
        "FixedTemporalRange",
        "FixedDateTime",
    )
    start = temporal.fixedTemporalRange().begin()
    return str(start.toString("yyyy-MM-dd")) if is_fixed and start.isValid() else None


def is_plain_picture(layer: QgsRasterLayer) -> bool:
    """No georeferencing at all. QGIS may still lend it the project's CRS, which means nothing."""
    return bool(layer.extent() == QgsRectangle(0, -layer.height(), layer.width(), 0))


def _parts(layer: QgsRasterLayer) -> dict[str, Any]:
    return dict(QgsProviderRegistry.instance().decodeUri(layer.providerType(), layer.source()))


def _gdal_address(parts: dict[str, Any]) -> str:
    """GDAL's own form of a source string, without what QGIS adds."""
    keys = ("path", "layerName", "vsiPrefix", "vsiSuffix")
    kept = {key: parts[key] for key in keys if parts.get(key)}
    return str(QgsProviderRegistry.instance().encodeUri("gdal", kept))


def _nodata_ranges(layer: QgsRasterLayer, band: int) -> list[tuple[float, float]]:
    """What the user has made nodata, with the file's own value. Empty if they changed nothing."""
    provider = layer.dataProvider()
    ranges = {(each.min(), each.max()) for each in provider.userNoDataValues(band)}
    if provider.sourceHasNoDataValue(band):
        if not provider.useSourceNoDataValue(band):
            return list(ranges) or [(math.inf, math.inf)]  # which no pixel equals
        if ranges:
            ranges.add((provider.sourceNoDataValue(band),) * 2)
    return list(ranges)


def _labels_its_colours(layer: QgsRasterLayer) -> bool:
    provider = layer.dataProvider()
    return any(
        provider.colorInterpretation(band) == Qgis.RasterColorInterpretation.RedBand
        or re.search(r"\bred\b", provider.generateBandName(band), re.IGNORECASE)
        for band in range(1, layer.bandCount() + 1)
    )
