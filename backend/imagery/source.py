"""What to read: rasters as the user names them, with what only the user knows about them."""

import os
import re
import sqlite3
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import closing
from dataclasses import dataclass, replace
from datetime import date
from pathlib import Path
from urllib.parse import parse_qs

from ..protocol import PlaneSightError, without_secrets

# ECW and MrSID can't be read here, but a folder's must not be passed over in silence.
_RASTER_SUFFIX = re.compile(
    r"\.(g?tiff?|jp2|j2k|jpe?g|png|webp|bmp|vrt|img|ni?tf|mbtiles|gpkg|ecw|sid)", re.IGNORECASE
)
# A URL, one of GDAL's virtual file systems, or a driver's prefix (longer than a drive letter).
_ADDRESS = re.compile(r"/vsi|[A-Za-z][\w+]+:")


@dataclass(frozen=True)
class Source:
    """A raster, and the settings that its file does not hold."""

    path: str | Path
    """A file, or any address that GDAL opens. Give a URL as `str`: `Path` drops a slash."""
    name: str | None = None
    """What results and messages call it, where `path` is only a temporary export."""
    bands: Sequence[int] | None = None
    """Red, green and blue, or one grey band, counted from 1."""
    crs_wkt: str | None = None
    """Replaces the file's CRS."""
    nodata: float | None = None
    """Replaces the file's nodata value."""
    acquired: date | str | None = None
    open_options: Mapping[str, str] | None = None
    """GDAL's options for opening it."""

    @property
    def is_local(self) -> bool:
        return os.path.lexists(self.path) or not _ADDRESS.match(str(self.path))

    @property
    def address(self) -> str:
        """What to hand to GDAL. It may hold a password, so it is never shown."""
        return os.path.abspath(self.path) if self.is_local else str(self.path)

    @property
    def label(self) -> str:
        """How results and messages name it."""
        name = self.name or self.address
        if name.startswith("/vsicurl?"):  # Its other options are headers, cookies and passwords.
            name = parse_qs(name.partition("?")[2]).get("url", ["/vsicurl"])[0]
        return without_secrets(name)

    def error(self, cause: str) -> PlaneSightError:
        """A failure of this source, as one line."""
        return PlaneSightError(" ".join(f"{self.label}: {without_secrets(cause)}".splitlines()))


def list_sources(named: Iterable[Source | str | Path]) -> list[Source]:
    """Each raster once, in the order given, with folders replaced by the rasters in them.

    A folder with no rasters stays in the list, to be reported like any other bad input.
    """
    sources: dict[str, Source] = {}
    for entry in named:
        source = entry if isinstance(entry, Source) else Source(entry)
        inside = rasters_in(Path(source.path)) if os.path.isdir(source.path) else []
        for found in [replace(source, path=path) for path in inside] or [source]:
            # An absolute path means the same to a cluster's workers.
            found = replace(found, path=Path(found.address)) if found.is_local else found
            sources.setdefault(repr(found), found)
    return list(sources.values())


def rasters_in(folder: Path) -> list[Path]:
    """The rasters in a folder and below it, without hidden files, sidecars or vector data.

    A folder below it that can't be listed is among them, to be reported and not passed over.
    """
    return sorted(_walk(folder, set()))


def _walk(folder: Path, visited: set[Path]) -> Iterator[Path]:
    visited.add(folder.resolve())
    try:
        # Links come last, so that a folder such as `latest` does not rename the one it points to.
        paths = sorted(folder.iterdir(), key=lambda path: (os.path.islink(path), path))
    except OSError:
        yield folder
        return
    for path in paths:
        if path.name.startswith("."):
            continue
        if os.path.isdir(path):
            if path.resolve() not in visited:
                yield from _walk(path, visited)
        elif _RASTER_SUFFIX.fullmatch(path.suffix) and not (
            path.suffix.lower() == ".gpkg" and _holds_only_vectors(path)
        ):
            yield path


def _holds_only_vectors(geopackage: Path) -> bool:
    query = "SELECT 1 FROM gpkg_contents WHERE data_type NOT IN ('features', 'attributes')"
    try:
        with closing(
            sqlite3.connect(f"{geopackage.absolute().as_uri()}?mode=rw", uri=True)
        ) as file:
            return file.execute(query).fetchone() is None
    except sqlite3.Error:
        return False  # Opening it as a raster will say what is wrong.
