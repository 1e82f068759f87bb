"""One reading of one raster for a gallery: whether it is needed, and storing what it gives.

A changed raster gets a new scan beside the old one, which goes only once the new one is complete.
"""

import hashlib
import json
import os
import re
from contextlib import suppress
from functools import cached_property
from urllib.parse import urlsplit

import numpy as np
import shapely
from numpy.typing import NDArray

from ..imagery.area import Area
from ..imagery.placement import LON_LAT, reprojection
from ..imagery.source import Source
from ..imagery.stamps import file_stamps
from ..outputs.reproject import is_placed
from . import footprints
from .describing import Described
from .framing import plan_tiles
from .gallery import Gallery, is_file

_MOST_HASHED_BYTES = 2**31
# QGIS writes these as it draws. What they may say about the raster's place is in the recipe.
_DISPLAY_SIDECAR = re.compile(r".*\.(aux\.xml|ovr)", re.IGNORECASE)


class Scan:
    def __init__(self, source: Source, gsd_m: float | None, area: Area | None) -> None:
        """Reads the raster's header. Raises `PlaneSightError` if it can't be used."""
        self.source, self.label = source, source.label
        self._stamps = [s for s in file_stamps(source) or () if not _DISPLAY_SIDECAR.match(s[0])]
        self._stamp = _hashed(self._stamps)
        self.plan, self.tiling = plan_tiles(source, gsd_m, area)
        placement, region = self.plan.placement, self.plan.region
        corners = placement.to_map(shapely.get_coordinates(region))
        if placement.crs_wkt and is_placed(placement.crs_wkt):  # PROJ's versions word WKT apart
            corners = reprojection(placement.crs_wkt, LON_LAT)(corners)
        where, bands = corners.round(7).tolist(), self.plan.bands
        self._recipe = _hashed(
            (where, self.tiling, bands.indexes, bands.nodata, self.plan.acquired)
        )
        is_whole = region.equals(self.plan.surroundings) and is_file(self.label)
        # Two addresses may differ only in their query, of which 16 bits give away no key.
        query = "" if source.is_local else urlsplit(source.address).query
        self._part = "" if is_whole else f"{_hashed(area or where)} {_hashed(query)[:4]}"
        # What a refresh needs to read it again. An export or an address can't be.
        self._settings = None
        if is_file(self.label) and not source.name:
            fields = {name: value for name, value in vars(source).items() if name != "path"}
            self._settings = {"source": fields, "gsd_m": gsd_m, "area": area and vars(area)}
        self.id: int | None = None
        self.is_new = True
        """The gallery held nothing of this source, or of this part of it."""

    def pending_pieces(self, gallery: Gallery) -> list[int]:
        """The pieces that the gallery does not hold of the raster as it is now."""
        self._look_up(gallery)
        done = {
            row[0]
            for row in gallery.rows("SELECT piece FROM gpkgext_pieces WHERE scan = ?", self.id)
        }
        return [piece for piece in range(self.tiling.pieces) if piece not in done]

    def store(
        self, gallery: Gallery, piece: int, found: Described, vectors: NDArray[np.float32]
    ) -> int:
        """Within a transaction. Returns how many tiles were new: none is ever stored twice."""
        if found.failure and not found.tiles:
            return 0
        source = self._register(gallery)
        last_entry = gallery.value("SELECT coalesce(max(id), 0) FROM gpkgext_entries")
        count = 0
        for tile, vector in zip(found.tiles, vectors, strict=True):
            place = tile.size_m, tile.corners.astype("<f8").tobytes()
            entry = gallery.database.execute(
                "INSERT OR IGNORE INTO gpkgext_entries VALUES (NULL, ?, ?, ?, ?, ?, ?, ?)",
                (source, self.id, piece, tile.number, *place, vector.astype("<f4").tobytes()),
            )
            if entry.rowcount:
                details = entry.lastrowid, tile.thumbnail, tile.features.astype("<f2").tobytes()
                gallery.rows("INSERT INTO gpkgext_details VALUES (?, ?, ?)", *details)
                count += 1
        footprints.draw(gallery.database, self.id or 0, last_entry)
        if not found.failure:
            gallery.rows("INSERT OR IGNORE INTO gpkgext_pieces VALUES (?, ?)", self.id, piece)
            self.conclude(gallery)
        return count

    def conclude(self, gallery: Gallery) -> None:
        """Within a transaction. Once every piece is there, drops the scans that this replaces."""
        count = gallery.value("SELECT count(*) FROM gpkgext_pieces WHERE scan = ?", self.id)
        if count < self.tiling.pieces:
            return
        query = "UPDATE gpkgext_scans SET is_complete = 1, stamp = ? WHERE id = ?"
        gallery.rows(query, self._stamp, self.id)
        if gallery.database.execute(
            "DELETE FROM gpkgext_scans WHERE id != :id AND :part IN (part, '') "
            "AND source = (SELECT source FROM gpkgext_scans WHERE id = :id)",
            {"id": self.id, "part": self._part},
        ).rowcount:
            gallery.mark_changed()

    @cached_property
    def digest(self) -> str | None:
        """Of the files' contents, which a copy keeps. Huge ones go by their size and time."""
        digest = hashlib.sha256()
        with suppress(OSError):
            for file, size, modified_ns, _ in self._stamps:
                if size > _MOST_HASHED_BYTES:
                    digest.update(f"{size} {modified_ns}".encode())
                    continue
                with open(file, "rb") as stream:
                    while chunk := stream.read(2**20):
                        digest.update(chunk)
            if self._stamps and all(_is_as_stamped(*stamp) for stamp in self._stamps):
                return digest.hexdigest()
        return None

    def _look_up(self, gallery: Gallery) -> int | None:
        """Sets `id`, and returns the source's."""
        source, self.id = gallery.find_source(self.label), None
        query = "SELECT * FROM gpkgext_scans WHERE source = ? AND part = ?"
        for scan in gallery.rows(query, source, self._part):
            is_same = scan["recipe"] == self._recipe and (
                scan["stamp"] == self._stamp or (scan["digest"] and scan["digest"] == self.digest)
            )
            self.id = scan["id"] if is_same else self.id
            self.is_new &= bool(is_same)
        return source

    def _register(self, gallery: Gallery) -> int:
        """Looked up anew each time, since another job may have added or removed it meanwhile."""
        source = self._look_up(gallery) or gallery.add_source(self.label)
        if self.id is None:
            day = self.plan.acquired and self.plan.acquired.isoformat()
            settings = json.dumps(self._settings, default=str)
            state = self._part, self._recipe, self._stamp, self.digest
            self.id = gallery.database.execute(
                "INSERT INTO gpkgext_scans VALUES (NULL, ?, ?, ?, ?, ?, ?, ?, ?, 0)",
                (source, *state, settings, self.plan.placement.crs_wkt, day),
            ).lastrowid
        return source


def _is_as_stamped(file: str, size: int, modified_ns: int, changed_ns: int) -> bool:
    state = os.stat(file)
    return (state.st_size, state.st_mtime_ns, state.st_ctime_ns) == (size, modified_ns, changed_ns)


def _hashed(facts: object) -> str:
    return hashlib.sha256(ascii(facts).encode()).hexdigest()[:24]
