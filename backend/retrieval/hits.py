"""A search's result: the layer `hits`, and previews for a list of thumbnails."""

from base64 import b64encode
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import shapely
from numpy.typing import NDArray

from ..imagery.placement import LON_LAT
from ..outputs.layer import Layer
from ..outputs.reproject import is_placed
from .catalogue import Catalogue, Rows
from .footprints import outlines
from .gallery import Gallery

HITS_LAYER = "hits"


@dataclass(frozen=True)
class Ranking:
    """One query's hits, as rows of the catalogue."""

    query: str
    rows: Rows
    distances: NDArray[np.float32]


@dataclass(frozen=True)
class Preview:
    """A hit, with all that is needed to show it and to go there."""

    tile: int
    source: str
    acquired: str | None
    size_m: float | None
    distance: float
    wkt: str
    crs_wkt: str | None
    thumbnail: str
    """A JPEG, in Base64."""


class Hits:
    """Looks each tile up once, however many queries found it."""

    def __init__(self, gallery: Gallery, catalogue: Catalogue, rankings: Sequence[Ranking]) -> None:
        self._gallery, self._rankings = gallery, rankings
        rows, self._tile_of = np.unique(
            np.concatenate([ranking.rows for ranking in rankings]), return_inverse=True
        )
        self._distances = np.concatenate([one.distances for one in rankings]).astype(float).round(6)
        self._ids, self._corners = catalogue.ids[rows], catalogue.corners[rows]
        query = (
            "SELECT label, relative, crs, acquired, size_m FROM gpkgext_entries entry "
            "JOIN gpkgext_scans scan ON scan.id = entry.scan "
            "JOIN gpkgext_sources source ON source.id = entry.source WHERE entry.id = ?"
        )
        self._facts = [gallery.rows(query, tile)[0] for tile in self._ids.tolist()]
        self._sources = [gallery.locate(facts) for facts in self._facts]

    def layer(self) -> Layer:
        """In the sources' CRS, or in WGS 84 if they have several."""
        systems = np.array([facts["crs"] or "" for facts in self._facts], object)
        placed = [crs for crs in set(systems) if is_placed(crs or None)]
        crs_wkt = LON_LAT if len(placed) > 1 else min(placed or systems, default="") or None
        shapes = np.empty(len(systems), object)
        for crs in set(systems):
            shapes[systems == crs] = outlines(self._corners[systems == crs], crs or None, crs_wkt)
        counts = [len(ranking.rows) for ranking in self._rankings]
        days = np.array([facts["acquired"] for facts in self._facts], "datetime64[D]")
        columns = {
            "query": np.repeat(np.array([one.query for one in self._rankings], object), counts),
            "source": np.array(self._sources, object)[self._tile_of],
            "rank": np.concatenate([np.arange(1, count + 1, dtype=np.int32) for count in counts]),
            "distance": self._distances,
            "tile": self._ids[self._tile_of],
            "acquired": days[self._tile_of],
        }
        return Layer(HITS_LAYER, "Polygon", shapes[self._tile_of], columns, crs_wkt)

    def previews(self) -> list[Preview]:
        """In the layer's order."""
        previews = []
        for at, distance in zip(self._tile_of.tolist(), self._distances.tolist(), strict=True):
            tile, facts = int(self._ids[at]), self._facts[at]
            jpeg = self._gallery.value(
                "SELECT thumbnail FROM gpkgext_details WHERE entry = ?", tile
            )
            previews.append(
                Preview(
                    tile=tile,
                    source=self._sources[at],
                    acquired=facts["acquired"],
                    size_m=facts["size_m"],
                    distance=distance,
                    wkt=shapely.Polygon(self._corners[at]).wkt,
                    crs_wkt=facts["crs"],
                    thumbnail=b64encode(jpeg).decode(),
                )
            )
        return previews
