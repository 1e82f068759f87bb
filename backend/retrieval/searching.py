"""The `find_similar` job: pictures or extents in, the most similar places of a gallery out."""

import os
from base64 import b64encode
from collections.abc import Iterable, Iterator, Sequence
from contextlib import closing
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from ..imagery.area import Area
from ..imagery.source import Source, list_sources
from ..imagery.stretch import Picture
from ..outputs.files import check_output, write_layers
from ..protocol import PlaneSightError, Progress, no_progress
from .catalogue import Corners, catalogue_of
from .framing import plan_query
from .gallery import open_gallery
from .hits import HITS_LAYER, Hits, Preview, Ranking
from .pictures import is_featureless, read_ahead, read_whole, squares_of, thumbnail_of
from .readiness import prepare
from .tiling import corners_of

DEFAULT_TOP = 20
MOST_HITS = 10_000_000


@dataclass(frozen=True)
class SearchSummary:
    out: Path
    count: int
    crs_wkt: str | None
    queries: int
    """How many were answered."""
    tiles: int
    """How many were looked through."""
    device: str
    why_not_gpu: str | None
    notes: list[str]
    failures: list[str]
    """The queries that were not answered, a line each. The output holds the rest."""
    previews: list[Preview]
    query_thumbnail: str | None
    """The last query as the model was given it: a JPEG, in Base64."""


@dataclass(frozen=True)
class _Query:
    label: str
    picture: Picture
    corners: Corners


def find_similar(
    gallery: str | Path,
    queries: Iterable[Source | str | Path],
    out: str | Path,
    *,
    area: Area | None = None,
    top: int = DEFAULT_TOP,
    like: Sequence[int] = (),
    unlike: Sequence[int] = (),
    gsd_m: float | None = None,
    bands: Sequence[int] | None = None,
    previews: bool = False,
    model: str | Path | None = None,
    device: str = "auto",
    overwrite: bool = False,
    progress: Progress = no_progress,
) -> SearchSummary:
    """Writes the `top` places for each raster, or for an area of it, to a .gpkg, .geojson or .csv.

    `like` and `unlike` are tiles of earlier hits. With `previews`, the summary has thumbnails.
    """
    if top < 1:
        raise PlaneSightError(f"The number of hits must be 1 or more, not {top}")
    out = Path(out)
    listed = list_sources([queries] if isinstance(queries, Source | str | Path) else queries)
    sources = [replace(source, bands=source.bands or bands) for source in listed]
    with open_gallery(gallery) as opened, opened.reading():
        if out.exists() and os.path.samefile(out, opened.path):
            raise PlaneSightError(f"{out}: this is the gallery; write the hits to another file")
        check_output(out, [HITS_LAYER], overwrite)
        catalogue = catalogue_of(opened)
        if (count := len(sources) * min(top, len(catalogue.ids))) > MOST_HITS:
            raise PlaneSightError(f"{count:,} hits were asked for, and the limit is {MOST_HITS:,}")
        liked, unliked = catalogue.rows_of(like), catalogue.rows_of(unlike)
        embedder, transform = opened.embedder(opened.model_file(model), device), opened.transform
        rankings: list[Ranking] = []
        failures: list[str] = []

        def report() -> None:
            progress((len(rankings) + len(failures)) / max(len(sources), 1), "Searching")

        with closing(read_ahead(_read(sources, gsd_m, area, failures), report)) as ready:
            for query in ready:
                if not rankings:  # only now, so that a bad query is refused at once
                    prepare(embedder, progress)
                squares = squares_of(query.picture, embedder.side_px)
                vectors = transform(np.mean([embedder.query_features(one) for one in squares], 0))
                own = catalogue.rows_at(opened.find_source(query.label), query.corners)
                rankings.append(
                    Ranking(query.label, *catalogue.rank(vectors, top, own, liked, unliked))
                )
        if not rankings:
            raise PlaneSightError("\n".join(failures) or "No query was given")
        hits = Hits(opened, catalogue, rankings)
        layer, shown = hits.layer(), hits.previews() if previews else []

    progress(1.0, "Writing the result")
    notes = [
        f"{ranking.query}: the gallery holds nothing but the query's own spot"
        for ranking in rankings
        if not len(ranking.rows) and not unlike
    ]
    notes += write_layers(out, [layer], overwrite)
    return SearchSummary(
        out=out,
        count=len(layer.geometries),
        crs_wkt=layer.crs_wkt,
        queries=len(rankings),
        tiles=len(catalogue.ids),
        device=embedder.device,
        why_not_gpu=embedder.why_not_gpu,
        notes=notes,
        failures=failures,
        previews=shown,
        query_thumbnail=b64encode(thumbnail_of(query.picture)).decode() if previews else None,
    )


def _read(
    sources: Sequence[Source], gsd_m: float | None, area: Area | None, failures: list[str]
) -> Iterator[_Query]:
    for source in sources:
        try:
            picture, scene = read_whole(plan_query(source, gsd_m, area))
            if is_featureless(picture):
                raise source.error("the query is blank, with no valid pixels to search for")
        except PlaneSightError as error:
            failures.append(str(error))
        else:
            box = np.array([[0, 0, scene.width, scene.height]])
            yield _Query(source.label, picture, scene.to_map(corners_of(box)[0]))
