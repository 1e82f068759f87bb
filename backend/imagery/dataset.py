"""Opening a raster with GDAL, and saying plainly why one can't be used."""

import os
import re
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import rasterio
from rasterio._err import CPLE_BaseError
from rasterio.errors import NotGeoreferencedWarning, RasterioError
from rasterio.io import DatasetReader

from .source import Source

GDAL_ERRORS = (RasterioError, CPLE_BaseError)
# What rasterio raises at half an RPC model, too few GCPs, or a name that is not Unicode.
_ODD_HEADER_ERRORS = (ValueError, LookupError, TypeError, OSError)

_SETTINGS: dict[str, Any] = {
    "GDAL_HTTP_CONNECTTIMEOUT": 15,
    "GDAL_HTTP_LOW_SPEED_TIME": 30,
    "GDAL_HTTP_LOW_SPEED_LIMIT": 1,
    "GDAL_HTTP_MAX_RETRY": 2,
    "GDAL_HTTP_RETRY_DELAY": 0.2,
    "CPL_VSIL_CURL_NON_CACHED": "/vsicurl/",  # A warm worker must not remember an old failure.
    "VRT_SHARED_SOURCE": False,  # Each thread needs a VRT's sources to itself,
    "VRT_NUM_THREADS": 1,  # and must hear their warnings.
    "GDAL_PNG_WHOLE_IMAGE_OPTIM": False,  # That path takes a cut-off file for a whole one.
}
_RADAR_DRIVERS = frozenset({"SAFE", "RS2", "RCM", "TSX", "COSAR", "SAR_CEOS", "JAXAPALSAR"})
_RADAR_TAG = re.compile(r"polari[sz]ation", re.IGNORECASE)
_RADAR_BAND = re.compile(r"(?<![A-Za-z])[HV]{2}(?![A-Za-z])")

# Plain pictures are ordinary input. The filter is global, as a local one is not thread-safe.
warnings.filterwarnings("ignore", category=NotGeoreferencedWarning)


def gdal_settings() -> rasterio.Env:
    """The context for every call to GDAL. Each thread enters its own."""
    return rasterio.Env(**_SETTINGS)


def open_handle(source: Source, overview: int | None = None) -> DatasetReader:
    """One handle, for one thread, on the full image or on an overview."""
    options: dict[str, Any] = dict(source.open_options or {})
    if overview is not None:
        options["overview_level"] = overview
    return rasterio.open(source.address, **options)


@contextmanager
def open_dataset(source: Source) -> Iterator[DatasetReader]:
    """The raster, if it is optical imagery. Whatever GDAL raises becomes one plain line."""
    try:
        with gdal_settings(), open_handle(source) as dataset:
            _require_optical_bands(source, dataset)
            yield dataset
    except (*GDAL_ERRORS, *_ODD_HEADER_ERRORS) as error:
        raise source.error(_why_unreadable(source, error)) from None


def first_cause(source: Source, error: BaseException) -> str:
    """GDAL's own words for what went wrong, from under rasterio's wrappers."""
    while error.__cause__:
        error = error.__cause__
    return str(error).replace(source.address, source.label)


def _why_unreadable(source: Source, error: Exception) -> str:
    if source.is_local:
        if not os.path.exists(source.path):
            return "no such file"
        if not os.access(source.path, os.R_OK):
            return "no permission to read it"
        if os.path.isdir(source.path):
            return "no rasters in this folder"
        if str(source.path).lower().endswith((".ecw", ".sid")):
            return "ECW and MrSID can be searched only as a layer in QGIS"
    cause = first_cause(source, error)
    if "not recognized as" in cause:
        return "not a raster, or not in a format that GDAL reads"
    return f"can't be opened as a raster ({cause})"


def _require_optical_bands(source: Source, dataset: DatasetReader) -> None:
    if not dataset.count:
        inside = ", ".join(dataset.subdatasets[:5])
        raise source.error(f"holds several rasters; name one: {inside}" if inside else "no bands")
    tags = " ".join(f"{key} {value}" for key, value in (dataset.tags() | dataset.tags(1)).items())
    if (
        dataset.dtypes[0].startswith("complex")
        or dataset.driver in _RADAR_DRIVERS
        or _RADAR_TAG.search(tags)
        or any(_RADAR_BAND.search(name or "") for name in dataset.descriptions)
    ):
        raise source.error("this is radar (SAR) imagery, and PlaneSight reads only optical imagery")
