"""Telling whether a raster has changed, without reading its pixels."""

import os

from .dataset import GDAL_ERRORS, gdal_settings, open_handle
from .source import Source

Stamp = tuple[str, int, int, int]
"""A file's path, its size, and when its content and its status last changed, in nanoseconds."""


def file_stamps(source: Source) -> tuple[Stamp, ...] | None:
    """Of each file behind a raster, with sidecars and a VRT's sources. None if one isn't local."""
    files: set[str] = set()
    try:
        with gdal_settings():
            _collect(source, files)
        states = {file: os.stat(file) for file in sorted(files)}
    except (*GDAL_ERRORS, OSError):
        return None
    return tuple((file, s.st_size, s.st_mtime_ns, s.st_ctime_ns) for file, s in states.items())


def _collect(source: Source, files: set[str]) -> None:
    if not source.is_local and ("://" in source.address or source.address.startswith("/vsi")):
        raise FileNotFoundError  # Asking a server for its sidecars would only take time.
    with open_handle(source) as dataset:
        listed, is_virtual = dataset.files, dataset.driver == "VRT"
    if not listed:
        raise FileNotFoundError
    new = set(listed) - files
    files |= new
    for file in new - {source.address} if is_virtual else ():
        _collect(Source(file), files)
