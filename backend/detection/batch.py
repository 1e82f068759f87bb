"""Looking over all of a job's rasters before searching any: one bad file does not stop the rest."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np
import shapely

from ..imagery.area import Area, OutsideArea
from ..imagery.placement import LON_LAT, near_longitude, reprojection
from ..imagery.plan import Plan, plan_scenes
from ..imagery.source import Source
from ..outputs.reproject import is_placed
from ..protocol import PlaneSightError, Progress

_SMALLEST_AIRCRAFT_PX = 14
_LIGHT_AIRCRAFT_GSD_M = 0.8
_SAME_PLACE_DEG = 1e-6


@dataclass(frozen=True)
class Batch:
    """The rasters that can be searched, each as the plans of its scenes."""

    rasters: list[list[Plan]]
    crs_wkt: str | None
    """The output's: that of the first raster that has one, or WGS 84 if it can't hold them all."""
    notes: list[str]
    failures: list[str]


def plan_batch(
    sources: Sequence[Source], gsd_m: float | None, area: Area | None, progress: Progress
) -> Batch:
    """Raises `PlaneSightError` if there is nothing to search."""
    planned, outside, failures = [], [], []
    for number, source in enumerate(sources, 1):
        count = f" ({number:,} of {len(sources):,})" if len(sources) > 1 else ""
        progress(0.0, f"Opening the imagery{count}")
        try:
            planned.append(plan_scenes(source, gsd_m=gsd_m, area=area))
        except OutsideArea as error:
            outside.append(str(error))
        except PlaneSightError as error:
            failures.append(str(error))
    if not planned:
        if len(outside) > 1:
            outside = [f"The area to search lies outside all {len(outside)} rasters"]
        raise PlaneSightError("\n".join(dict.fromkeys(failures + outside)) or "No raster was given")

    systems = [plans[0].placement.crs_wkt for plans in planned]
    crs_wkt = next(filter(is_placed, systems), systems[0])
    rasters = []
    for plans in planned:
        own = plans[0].placement.crs_wkt
        if own == crs_wkt or is_placed(own):
            rasters.append(plans)
        else:
            cause = "it has no place on the map of the other rasters; search it on its own"
            failures.append(f"{plans[0].source.label}: {cause}")
    notes = _notes([plans[0] for plans in rasters])
    if not all(_reaches(crs_wkt, plan) for plans in rasters for plan in plans):
        crs_wkt = LON_LAT
        notes.append("The rasters lie too far apart for the first one's CRS, so WGS 84 is used")
    if outside:
        notes.append(f"{len(outside)} of the {len(sources)} rasters lie outside the area")
    return Batch(rasters, crs_wkt, notes, failures)


def _reaches(crs_wkt: str | None, plan: Plan) -> bool:
    """Whether a scene's places survive being written in that CRS."""
    own = plan.placement.crs_wkt
    if own is None or crs_wkt is None or own == crs_wkt:
        return True
    corners = plan.placement.to_map(shapely.get_coordinates(plan.region.envelope))
    lon_lat = reprojection(own, LON_LAT)(corners)
    back = reprojection(crs_wkt, LON_LAT)(reprojection(LON_LAT, crs_wkt)(lon_lat))
    return bool(np.abs(near_longitude(back, lon_lat[:, :1]) - lon_lat).max() < _SAME_PLACE_DEG)


def _notes(plans: Sequence[Plan]) -> list[str]:
    """Each remark once, however many rasters it holds for."""
    labels = defaultdict(list)
    for plan in plans:
        for remark in _remarks(plan):
            labels[remark].append(plan.source.label)
    return [
        f"{first}{f' and {len(others)} more' if others else ''}: {remark}"
        for remark, (first, *others) in labels.items()
    ]


def _remarks(plan: Plan) -> Iterator[str]:
    if plan.bands.note:
        yield plan.bands.note
    native_gsd_m = plan.scale.native_gsd_m
    if native_gsd_m is None:
        yield "ground pixel size unknown, so it was read as it is and no lengths are given"
        return
    size_m = max(native_gsd_m)
    if not plan.placement.is_measured:
        yield f"no CRS, so its pixels were taken for {size_m:.2g} m and no lengths are given"
    if size_m > _LIGHT_AIRCRAFT_GSD_M:
        shortest_m = size_m * _SMALLEST_AIRCRAFT_PX
        yield f"at {size_m:.1f} m a pixel, aircraft under about {shortest_m:.0f} m will be missed"
