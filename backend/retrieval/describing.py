"""Reading pieces of rasters and describing their tiles. This part may run on another machine."""

from collections.abc import Iterator, Sequence
from contextlib import closing
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np
import shapely
from numpy.typing import NDArray

from ..imagery.plan import Plan
from ..imagery.scene import Scene
from ..imagery.stretch import Picture
from ..protocol import PlaneSightError, Progress
from .model.embedder import load_embedder
from .pictures import is_featureless, is_mostly_nodata, read_ahead, squares_of, thumbnail_of
from .tiling import Tiling, corners_of

_BATCH = 16


@dataclass(frozen=True)
class Piece:
    """Some tiles of one raster."""

    plan: Plan
    tiling: Tiling
    number: int


@dataclass
class Tile:
    number: int
    """Within its piece."""
    corners: NDArray[np.float64]
    """(4, 2), in the raster's map coordinates."""
    size_m: float | None
    thumbnail: bytes
    features: NDArray[np.float16] = field(init=False)


@dataclass
class Described:
    """What a piece gave."""

    tiles: list[Tile] = field(default_factory=list)
    failure: str | None = None
    """Why some tiles are absent that are not blank."""


def describe(
    model: Path | None, fingerprint: str, device: str, pieces: Sequence[Piece], progress: Progress
) -> list[Described]:
    """The tiles of each piece, without the blank and the unreadable."""
    embedder = load_embedder(model, device)
    if embedder.fingerprint != fingerprint:
        raise PlaneSightError("A worker has another retriever; install the same one on them all")
    outcomes = [Described() for _ in pieces]
    total, done = sum(len(piece.tiling.boxes(piece.number)) for piece in pieces), 0
    batches = _batches(pieces, outcomes, embedder.side_px)
    activity = "Describing the imagery"
    with closing(read_ahead(batches, lambda: progress(done / total, activity))) as ready:
        for batch in ready:
            features = iter(embedder.features(np.stack([one for _, some in batch for one in some])))
            for tile, squares in batch:
                tile.features = np.mean([next(features) for _ in squares], 0).astype(np.float16)
            done += len(batch)
    return outcomes


def _batches(
    pieces: Sequence[Piece], outcomes: Sequence[Described], side_px: int
) -> Iterator[list[tuple[Tile, list[Picture]]]]:
    batch = []
    for piece, outcome in zip(pieces, outcomes, strict=True):
        for tile, squares in _cut(piece, outcome, side_px):
            outcome.tiles.append(tile)
            batch.append((tile, squares))
            if len(batch) == _BATCH:
                yield batch
                batch = []
    if batch:
        yield batch


def _cut(piece: Piece, outcome: Described, side_px: int) -> Iterator[tuple[Tile, list[Picture]]]:
    boxes = piece.tiling.boxes(piece.number)
    start, stop = boxes[:, :2].min(axis=0), boxes[:, 2:].max(axis=0)
    block = np.empty((*(stop - start)[::-1], 3), np.uint8)
    with closing(Scene(piece.plan)) as scene:
        scene.read(int(start[0]), int(start[1]), block)
    corners_px = corners_of(boxes).reshape(-1, 2)
    on_map = scene.to_map(corners_px).reshape(-1, 4, 2)
    is_readable = np.ones(len(boxes), bool)
    if scene.failure and not (missing := scene.missing()).is_empty:
        outcome.failure = scene.failure
        outlines = shapely.polygons(scene.to_native(corners_px).reshape(-1, 4, 2))
        is_readable = shapely.area(shapely.intersection(outlines, missing)) == 0
    for number in np.flatnonzero(is_readable & np.isfinite(on_map).all(axis=(1, 2))).tolist():
        left, top, right, bottom = (boxes[number] - np.tile(start, 2)).tolist()
        picture = block[top:bottom, left:right]
        if is_featureless(picture) or (not piece.tiling.is_one_entry and is_mostly_nodata(picture)):
            continue
        squares = squares_of(picture, side_px)
        size_m = scene.gsd_m and round(scene.gsd_m * max(picture.shape[:2]))
        shown = squares[0] if picture.shape[0] == picture.shape[1] else picture  # less to shrink
        yield Tile(number, on_map[number], size_m, thumbnail_of(shown)), squares
