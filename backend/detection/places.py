"""Finding places in a swath: rows of score, left, top, right and bottom, in its pixels."""

from itertools import product

import numpy as np
from PIL import Image

from ..models.config import PAPER_OVERLAP_PX, PAPER_TILE_PX, SCOUT_SHRINKS
from ..models.views import Floats, Pixels, chip
from .boxes import centres_of, sizes_of, squares
from .lanes import Lanes
from .scoring import chance
from .swaths import Span, Swath, spans

SCOUT_SLACK_PX = 64
"""Scouted beyond a swath's core, so that an aircraft on its edge is seen nearly whole."""
TILE_MARGIN_PX = 16
SHAPE_STEP_PX = 32
LARGE_LEAD_PX, LARGE_LEAD_BAR = 48, 0.45
ORDINARY_LEAD_SCORE, SCOUT_TRUST = 0.35, 6.0
"""What a lead scores above or below the first, times the second, moves the sifter's logit."""
SAME_LEAD_OVERLAP = 0.45
NO_PLACES = np.empty((0, 5))


def scouted(swath: Swath, lanes: Lanes, threshold: float) -> Floats:
    """What the scout proposes, at full resolution and in ever smaller copies."""
    left, top, right, bottom = swath.core(SCOUT_SLACK_PX)
    pixels = swath.pixels[top:bottom, left:right]
    found = []
    for shrink in SCOUT_SHRINKS:
        places, halved = _scout_level(pixels, lanes, threshold)
        places[:, 1:] = places[:, 1:] * shrink + (left, top, left, top)
        found.append(places)
        if min(pixels.shape[:2]) < 2 * SHAPE_STEP_PX:
            break
        pixels = halved
    return np.concatenate(found)


def _scout_level(pixels: Pixels, lanes: Lanes, threshold: float) -> tuple[Floats, Pixels]:
    height, width = pixels.shape[:2]
    halved = np.zeros((height // 2, width // 2, 3), np.uint8)

    def scout(tile: tuple[Span, Span]) -> Floats:
        rows, columns = tile
        part = pixels[rows.first : rows.last, columns.first : columns.last]
        if _is_blank(part):
            return NO_PLACES
        cells, half = lanes.engine.scan(_padded(part))
        top, bottom, left, right = (
            edge // 2 for edge in (rows.start, rows.stop, columns.start, columns.stop)
        )
        half = half[top - rows.first // 2 :, left - columns.first // 2 :]
        halved[top:bottom, left:right] = half[: bottom - top, : right - left]
        leads = cells[cells[:, 0] >= threshold].astype(np.float64)
        centres = leads[:, 1:3] + (columns.first, rows.first)
        return np.hstack([leads[:, :1], squares(centres, leads[:, 3])])

    step = lanes.engine.scout_tile_px
    tiles = product(spans(height, step, TILE_MARGIN_PX), spans(width, step, TILE_MARGIN_PX))
    return np.concatenate(lanes.map(scout, list(tiles))), halved


def promising(leads: Floats, threshold: float) -> Floats:
    """Large leads come from shrunken copies, so they are few, and a lower bar costs little."""
    is_large = leads[:, 3] - leads[:, 1] >= LARGE_LEAD_PX
    kept: Floats = leads[leads[:, 0] >= threshold * np.where(is_large, LARGE_LEAD_BAR, 1)]
    return kept


def sifted(leads: Floats, pixels: Pixels, lanes: Lanes, threshold: float) -> Floats:
    """The leads that pass the sifter, framed by it, and scored by it and the scout together."""
    if not len(leads):
        return leads

    def sift(spots: Floats) -> Floats:
        chips = np.stack([chip(pixels, *spot) for spot in spots.tolist()])
        return lanes.engine.sift(chips).astype(np.float64)

    centres, sizes = centres_of(leads[:, 1:]), sizes_of(leads[:, 1:])
    guesses = lanes.map_rows(sift, np.column_stack([centres, sizes]), lanes.engine.chips_a_call)
    scores = chance(guesses[:, 0] + SCOUT_TRUST * (leads[:, 0] - ORDINARY_LEAD_SCORE))
    framed = squares(centres + guesses[:, 1:3] * sizes[:, None], sizes * np.exp(guesses[:, 3]))
    kept: Floats = np.column_stack([scores, framed])[scores >= threshold]
    return kept


def surveyed(swath: Swath, lanes: Lanes, threshold: float) -> Floats:
    """What the detector itself finds on the paper's grid of tiles, which spans the whole scene."""
    corners = product(paper_tiles(swath.columns), paper_tiles(swath.rows))
    return _survey(swath.pixels, list(corners), lanes, threshold)


def surveyed_from_afar(swath: Swath, lanes: Lanes, threshold: float) -> Floats:
    """The same in a shrunken copy, for aircraft larger than any in the training crops."""
    shrink = 3
    pixels = np.asarray(Image.fromarray(swath.pixels).reduce(shrink))
    tops, lefts = (paper_tiles(Span(0, side, 0, side)) for side in pixels.shape[:2])
    places = _survey(pixels, list(product(lefts, tops)), lanes, threshold)
    places[:, 1:] *= shrink
    return places


def paper_tiles(span: Span) -> list[int]:
    """Where, in a swath, the tiles start whose middles are in its core."""
    starts = range(0, max(span.last - PAPER_OVERLAP_PX, 1), PAPER_TILE_PX - PAPER_OVERLAP_PX)
    return [
        start - span.first
        for start in starts
        if span.start <= min(start + PAPER_TILE_PX // 2, span.last - 1) < span.stop
    ]


def _survey(
    pixels: Pixels, corners: list[tuple[int, int]], lanes: Lanes, threshold: float
) -> Floats:
    def survey(corner: tuple[int, int]) -> Floats:
        left, top = corner
        tile = pixels[top : top + PAPER_TILE_PX, left : left + PAPER_TILE_PX]
        if _is_blank(tile):
            return NO_PLACES
        places = lanes.engine.survey(_padded(tile)).astype(np.float64)
        places[:, 0] = chance(places[:, 0])
        places[:, 1:] += (left, top, left, top)
        kept: Floats = places[places[:, 0] >= threshold]
        return kept

    return np.concatenate([NO_PLACES, *lanes.map(survey, corners)])


def _is_blank(pixels: Pixels) -> bool:
    return not pixels[::4].any()


def _padded(pixels: Pixels) -> Pixels:
    height, width = pixels.shape[:2]
    padded = np.zeros(
        (height + -height % SHAPE_STEP_PX, width + -width % SHAPE_STEP_PX, 3), np.uint8
    )
    padded[:height, :width] = pixels
    return padded
