"""The report's maps: a survey's imagery, with a ring round each aircraft and the zones."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

import numpy as np
import shapely
from shapely.geometry.base import BaseGeometry

from ..imagery.placement import Points
from .pictures import View
from .rasters import Rasters
from .surveys import Survey
from .tables import CLASSES, Results
from .zones import Zones

WIDTH_PX = 1600
MOST_RINGS = 3000

_SITE_M = 6000  # a large airport
_LEAST_WIDTH_M = 250
_SHAPES = 0.45, 1.0  # the least and most height, in widths
_MOST_RASTERS = 200
_MOST_ZONES = 60


@dataclass(frozen=True)
class Overview:
    """Places are in the view's pixels, and outlines are SVG paths."""

    view: View
    rings: list[tuple[int, int, int, str]]
    """x, y, radius and class"""
    ground: str
    zones: list[tuple[str, str, int, int]]
    """outline, name, and the x and y of the name"""
    scale_bar: tuple[int, str] | None


def overviews(
    results: Results,
    surveys: Sequence[Survey],
    zones: Zones | None,
    rasters: Rasters,
    heartbeat: Callable[[], None],
) -> list[Overview]:
    """Dates of one place get the same frame, so that the reader can flip between them."""
    shared = _frame(results, surveys)
    maps = []
    for survey in surveys:
        places = shapely.points(survey.finds.centre) if len(survey.finds) else survey.ground
        is_there = not results.are_pictures and shapely.intersects(shared.outline(), places).any()
        view = replace(shared) if is_there else _frame(results, [survey])
        frame, with_finds = view.outline(), set(survey.finds.look.tolist())
        looks = [
            look
            for look in survey.looks
            if look.footprint.intersects(frame)
            or (look.footprint.is_empty and look.number in with_finds)
        ]
        for look in looks[:_MOST_RASTERS]:
            rasters.paint(look, [view], heartbeat)
        maps.append(_marked(results, survey, zones, view))
    return maps


def _frame(results: Results, surveys: Sequence[Survey]) -> View:
    """Round the aircraft; where they are far apart, round the busiest site."""
    places = np.concatenate([survey.finds.centre for survey in surveys])
    ground = shapely.union_all([survey.ground for survey in surveys])
    if not len(places):
        places = np.reshape(max(shapely.get_parts(ground), key=shapely.area).bounds, (2, 2))
    _, first, counts = np.unique(places // _SITE_M, axis=0, return_index=True, return_counts=True)
    busiest = places[first[counts.argmax()]]
    scale_m = float(results.plane.scale_m(busiest[None])[0])
    places = places[(np.abs(places - busiest) * scale_m <= _SITE_M).all(axis=1)]
    margin = 0.06 * np.ptp(places, axis=0).max() + 60 / scale_m
    low, high = places.min(axis=0) - margin, places.max(axis=0) + margin
    width = max(high[0] - low[0], (high[1] - low[1]) / _SHAPES[1], _LEAST_WIDTH_M / scale_m)
    size = np.array([width, max(high[1] - low[1], _SHAPES[0] * width)])
    centre = (low + high) / 2
    if not ground.is_empty:  # Slide it onto the imagery, rather than show what was not searched.
        start, stop = np.reshape(ground.bounds, (2, 2))
        size = np.minimum(size, np.maximum(stop - start, size.max() * _SHAPES[0]))
        slack = np.maximum(stop - start - size, 0) / 2
        centre = centre.clip((start + stop) / 2 - slack, (start + stop) / 2 + slack)
    return View(centre, float(size[0] / WIDTH_PX), WIDTH_PX, round(WIDTH_PX * size[1] / size[0]))


def _marked(results: Results, survey: Survey, zones: Zones | None, view: View) -> Overview:
    pixel_m = view.step * float(results.plane.scale_m(view.centre[None])[0])
    frame = view.outline()
    is_inside = shapely.intersects_xy(frame.buffer(20 * view.step), *survey.finds.centre.T)
    finds = survey.finds[np.flatnonzero(is_inside)[:MOST_RINGS]]
    x, y = view.to_px(finds.centre).round().astype(int).T.tolist()
    radii = np.maximum(0.62 * finds.size_m / pixel_m, 5).round().astype(int).tolist()
    outlines = []
    if zones:
        for row in np.flatnonzero(shapely.intersects(zones.on_plane, frame))[:_MOST_ZONES]:
            shape = zones.on_plane[row]
            if (shown := shape & frame).area:
                outlines.append((_path(shape, view), zones.names[row], *_name_spot(shown, view)))
    return Overview(
        view,
        rings=list(zip(x, y, radii, [CLASSES[n] for n in finds.size_class], strict=True)),
        ground=_path(survey.ground, view),
        zones=outlines,
        scale_bar=_scale_bar(pixel_m) if results.is_measured else None,
    )


def _path(shape: BaseGeometry, view: View) -> str:
    near = shape & view.outline().buffer(10 * view.step, join_style="mitre")
    rings = shapely.get_rings(shapely.get_parts(shapely.transform(near, view.to_px).simplify(0.7)))
    return "".join(
        "M" + " ".join(f"{x:.0f},{y:.0f}" for x, y in shapely.get_coordinates(ring)) + "Z"
        for ring in rings
    )


def _name_spot(shape: BaseGeometry, view: View) -> tuple[int, int]:
    """Just inside the corner that is nearest the top left, where it hides few aircraft."""
    corners: Points = view.to_px(shapely.get_coordinates(shape))
    spot = corners[corners.sum(axis=1).argmin()] + (12, 30)
    x, y = np.minimum(spot, (view.width - 160, view.height - 12)).round().astype(int).tolist()
    return x, y


def _scale_bar(pixel_m: float) -> tuple[int, str]:
    most_m = pixel_m * WIDTH_PX / 5
    power = 10 ** math.floor(math.log10(most_m))
    length_m = max(step * power for step in (1, 2, 5) if step * power <= most_m)
    label = f"{length_m / 1000:g} km" if length_m >= 1000 else f"{length_m:g} m"
    return round(length_m / pixel_m), label
