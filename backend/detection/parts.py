"""What is resumed or given to a worker as one: a scene, or a band of a very large scene."""

import hashlib
import math
import os
from collections.abc import Sequence
from contextlib import closing
from dataclasses import dataclass
from functools import cache, lru_cache
from pathlib import Path

import numpy as np
import shapely
from shapely.geometry.base import BaseGeometry

from ..imagery.area import polygons_of
from ..imagery.plan import Plan
from ..imagery.scene import Scene
from ..imagery.stamps import Stamp
from ..imagery.stretch import Picture
from ..models.manifest import SHIPPED_DETECTOR
from ..protocol import PlaneSightError, Progress
from .finds import Finds
from .georeference import within_search
from .search import Findings, Tracker
from .swaths import ROW_STEP_PX, Span, spans

LARGEST_PART_PX = 2**29
"""The same here and on a cluster, so that both give the same features."""
_MARGIN_PX = 256  # An aircraft on a seam is seen whole, with its surroundings, from both sides.
_SLACK_PX = 32  # The two may place it a little apart, and it must not fall between them.


@dataclass(frozen=True)
class Settings:
    """What decides the finds, besides the imagery."""

    model: Path | None
    device: str
    threshold: float
    exhaustive: bool
    fingerprint: str | None
    """Of the model and the code. None for a job that no other process can have a share in."""


@dataclass(frozen=True, eq=False)
class Part:
    """Some rows of a scene's working grid."""

    plan: Plan
    rows: Span
    stamps: tuple[Stamp, ...] | None
    caption: str
    """What progress calls it, in a job of several."""

    @property
    def size_px(self) -> int:
        return self.plan.grid.width * (self.rows.last - self.rows.first)

    def own(self, shape: BaseGeometry) -> BaseGeometry:
        """As much of a shape in native pixels as this part answers for."""
        rows, grid = self.rows, self.plan.grid
        if rows.stop - rows.start == grid.height:
            return shape
        edges = rows.start or -1, rows.stop + (rows.stop == grid.height)
        one, other = np.multiply(edges, grid.to_native[1, 1]) + grid.to_native[1, 2]
        return polygons_of(shape & shapely.box(0, one, self.plan.native_size[0], other))

    def unsearched(self, cause: str) -> Findings:
        nothing = Finds(np.empty(0), np.empty((0, 4)), np.empty((0, 5)))
        return Findings(nothing, shapely.Polygon(), self.own(self.plan.region), cause)


def bands_of(plan: Plan) -> Sequence[Span]:
    """A file that can be decoded only from the top stays whole."""
    width, height = plan.grid.width, plan.grid.height
    count = 1 if plan.level.is_sequential else math.ceil(width * height / LARGEST_PART_PX)
    steps = max(2, math.ceil(height / count / ROW_STEP_PX))
    return spans(height, steps * ROW_STEP_PX, _MARGIN_PX)


def search_part(settings: Settings, part: Part, progress: Progress) -> Findings:
    """The finds are in the whole scene's pixels. One near a seam may be in both its parts."""
    from .detector import load_detector

    if settings.fingerprint and settings.fingerprint != fingerprint(settings.model):
        raise PlaneSightError(
            f"{settings.model or SHIPPED_DETECTOR}: changed during the job, or a worker has "
            "another model or another version of PlaneSight"
        )
    detector = load_detector(settings.model, settings.device)
    for file, size, *_ in part.stamps or ():
        if os.path.exists(file) and os.path.getsize(file) != size:
            return part.unsearched("it changed during the job, or a worker has another copy")

    tracker = Tracker(lambda share, doing: progress(share, part.caption + doing), [part.plan])
    tracker.start(part.plan)
    rows = part.rows
    with closing(Scene(part.plan, tracker.repeat)) as scene:
        band = _Band(scene, rows.first, scene.width, rows.last - rows.first)
        finds = detector.find(band, settings.threshold, settings.exhaustive, tracker.report)
    down = np.array([0, rows.first, 0, 0, 0])
    finds = Finds(finds.scores, finds.boxes_px + np.tile(down[:2], 2), finds.poses + down)
    middles = finds.boxes_px[:, 1::2].mean(axis=1)
    is_own = (rows.start - _SLACK_PX <= middles) & (middles < rows.stop + _SLACK_PX)
    return Findings(
        within_search(finds[is_own], scene),
        part.own(scene.searched()),
        part.own(scene.missing()),
        scene.failure,
        detector.device,
        detector.why_not_gpu,
    )


@dataclass(frozen=True)
class _Band:
    """Rows of a scene as a `Canvas`. It keeps the whole scene's stretch."""

    scene: Scene
    top: int
    width: int
    height: int

    def read(self, col: int, row: int, out: Picture) -> None:
        self.scene.read(col, row + self.top, out)


def fingerprint(model: Path | None) -> str:
    """Differs wherever the model, or the code that leads from pixels to finds, does."""
    path = model or SHIPPED_DETECTOR
    try:
        return _code_digest() + _model_digest(path, path.stat().st_mtime_ns)
    except OSError as error:
        raise PlaneSightError(f"{path}: the model can't be read ({error.strerror})") from None


@lru_cache(maxsize=2)
def _model_digest(path: Path, changed_ns: int) -> str:
    return hashlib.sha256(path.read_bytes()).hexdigest()


@cache
def _code_digest() -> str:
    backend = Path(__file__).parents[1]
    packages = ("detection", "engines", "imagery", "models")
    files = [file for package in packages for file in sorted(backend.glob(f"{package}/*.py"))]
    return hashlib.sha256("".join(file.read_text("utf-8") for file in files).encode()).hexdigest()
