"""What one raster gave: its aircraft, and an honest account of the ground that was examined."""

import math
from collections.abc import Sequence
from contextlib import closing
from dataclasses import dataclass
from datetime import date
from itertools import groupby
from pathlib import PurePath

import numpy as np
from shapely.geometry.base import BaseGeometry

from ..imagery.area import mapped, polygons_of
from ..imagery.plan import Plan
from ..imagery.scene import Scene
from ..protocol import Progress
from .finds import Finds
from .georeference import Aircraft, georeference
from .merge import distinct_aircraft


@dataclass(frozen=True)
class Findings:
    """What one part of a scene gave. The shapes are in native pixels."""

    finds: Finds
    searched: BaseGeometry
    missing: BaseGeometry
    failure: str | None
    """Why something is missing."""
    device: str | None = None
    why_not_gpu: str | None = None


@dataclass(frozen=True)
class Result:
    """What one raster gave, in its own CRS."""

    label: str
    acquired: date | None
    crs_wkt: str | None
    gsd_m: float | None
    aircraft: list[Aircraft]
    """A table for each of its scenes."""
    footprint: BaseGeometry
    searched_km2: float
    """NaN where the size of its pixels is unknown."""
    failure: str | None


class Tracker:
    """Turns the progress of each scene into that of the whole job."""

    def __init__(self, progress: Progress, plans: Sequence[Plan]) -> None:
        self._progress = progress
        self._total_px = sum(plan.grid.width * plan.grid.height for plan in plans)
        self._names_rasters = len({plan.source.label for plan in plans}) > 1
        self._done_px = self._scene_px = 0
        self._prefix = ""
        self._latest = 0.0, "Reading the imagery"

    def start(self, plan: Plan) -> None:
        self._done_px += self._scene_px
        self._scene_px = plan.grid.width * plan.grid.height
        self._prefix = f"{PurePath(plan.source.label).name}: " if self._names_rasters else ""
        self.report(0.0, "Reading the imagery")

    def report(self, share: float, activity: str) -> None:
        done = (self._done_px + share * self._scene_px) / self._total_px
        self._latest = done, self._prefix + activity
        self.repeat()

    def repeat(self) -> None:
        """Nothing new, but the user's chance to cancel."""
        self._progress(*self._latest)


def result_of(parts: Sequence[tuple[Plan, Findings]], geometry: str) -> Result:
    """Joins the parts of one raster, which come scene by scene, and puts them on the map."""
    plans, aircraft, footprints = [], [], []
    searched_m2 = 0.0
    for _, group in groupby(parts, lambda part: id(part[0])):
        (plan, *_), bands = zip(*group, strict=True)
        plans.append(plan)
        with closing(Scene(plan)) as scene:
            aircraft.append(georeference(_joined([band.finds for band in bands]), scene, geometry))
        searched = polygons_of([band.searched for band in bands])
        footprints.append(mapped(searched, plan.placement.to_map))
        searched_m2 += searched.area * math.prod(plan.scale.native_gsd_m or ())

    first, failure = plans[0], None
    missing_px = sum(findings.missing.area for _, findings in parts)
    cause = next((findings.failure for _, findings in parts if findings.failure), None)
    if missing_px:
        share = missing_px / sum(plan.region.area for plan in plans)
        amount = f"{share:.0%}" if share >= 0.01 else "under 1%"
        error = first.source.error(f"{amount} could not be read and was not searched ({cause})")
        failure = str(error)
    return Result(
        label=first.source.label,
        acquired=first.acquired,
        crs_wkt=first.placement.crs_wkt,
        gsd_m=first.scale.working_gsd_m,
        aircraft=aircraft,
        footprint=polygons_of(footprints),
        searched_km2=searched_m2 / 1e6 if first.placement.is_measured else math.nan,
        failure=failure,
    )


def _joined(bands: Sequence[Finds]) -> Finds:
    if len(bands) == 1:
        return bands[0]
    columns = zip(*((band.scores, band.boxes_px, band.poses) for band in bands), strict=True)
    return distinct_aircraft(Finds(*map(np.concatenate, columns)))
