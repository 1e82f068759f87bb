"""Searching one raster: its aircraft, and an honest account of the ground that was examined."""

import math
from collections.abc import Sequence
from contextlib import closing
from dataclasses import dataclass
from datetime import date
from pathlib import PurePath
from typing import TYPE_CHECKING

from shapely.geometry.base import BaseGeometry

from ..imagery.area import polygons_of
from ..imagery.plan import Plan
from ..imagery.scene import Scene
from ..protocol import Progress
from .georeference import Aircraft, georeference, within_search

if TYPE_CHECKING:
    from .detector import Detector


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


def search(
    plans: Sequence[Plan],
    detector: "Detector",
    threshold: float,
    exhaustive: bool,
    geometry: str,
    tracker: Tracker,
) -> Result:
    """Searches the scenes of one raster."""
    aircraft, footprints = [], []
    searched_m2 = missing_px = 0.0
    cause = None
    for plan in plans:
        tracker.start(plan)
        with closing(Scene(plan, tracker.repeat)) as scene:
            finds = detector.find(scene, threshold, exhaustive, tracker.report)
        aircraft.append(georeference(within_search(finds, scene), scene, geometry))
        footprints.append(scene.searched_on_map())
        pixel_m2 = math.prod(plan.scale.native_gsd_m or ())
        searched_m2 += scene.searched().area * pixel_m2
        missing_px += scene.missing().area
        cause = cause or scene.failure

    first, failure = plans[0], None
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
