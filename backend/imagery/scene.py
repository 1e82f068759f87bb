"""A raster as a model sees it: square ground pixels of display-ready RGB, read window by window."""

from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager
from pathlib import Path

import numpy as np
import shapely
from rasterio.windows import Window
from shapely.geometry.base import BaseGeometry

from .area import Area, mapped, polygons_of
from .gaps import CELL_PX, blacken_nodata, find_gaps
from .placement import Points, affine_mappings
from .plan import Plan, plan_scenes
from .reader import Reader, outline
from .resampling import resample, shift
from .source import Source
from .stretch import Picture


class Scene:
    """The working grid of one raster. It remembers what it has given, and what it could not."""

    def __init__(self, plan: Plan, heartbeat: Callable[[], None] = lambda: None) -> None:
        """`heartbeat` is called several times a second in a long read, and may raise to stop it."""
        self.plan = plan
        self.width, self.height = plan.grid.width, plan.grid.height
        self.gsd_m = plan.scale.working_gsd_m
        self.crs_wkt = plan.placement.crs_wkt
        self.to_native, self.from_native = affine_mappings(plan.grid.to_native)
        self._heartbeat = heartbeat
        level, (width, height) = plan.level, plan.native_size
        native_to_level = np.diag([level.width / width, level.height / height, 1])
        self._to_level = native_to_level @ plan.grid.to_native
        to_level, self._level_to_native = affine_mappings(native_to_level)
        wanted = shapely.transform(plan.surroundings, to_level)
        self._reader = Reader(plan.source, plan.bands, level, wanted)
        self._windows: list[BaseGeometry] = []
        self._gaps: list[BaseGeometry] = []

    def close(self) -> None:
        self._reader.close()

    def to_map(self, points_px: Points) -> Points:
        """Map coordinates of (N, 2) working pixels."""
        return self.plan.placement.to_map(self.to_native(points_px))

    def from_map(self, points: Points) -> Points:
        """Working pixels of (N, 2) map coordinates."""
        return self.from_native(self.plan.placement.from_map(points))

    def read(self, col: int, row: int, out: Picture) -> None:
        """Fills `out`, (rows, columns, 3), from a corner in the grid. No data comes out black."""
        reader = self._reader
        resample(reader, self.plan.level, self._to_level @ shift(col, row), out, self._heartbeat)
        if reader.display and reader.display.nodata_grey:
            blacken_nodata(out, reader.display.nodata_grey)
        self._windows.append(outline(Window(col, row, out.shape[1], out.shape[0])))
        self._gaps += find_gaps(out, col, row)

    def searched(self) -> BaseGeometry:
        """The part of the area for which `read` has given real pixels, in native pixels."""
        given = shapely.union_all(self._windows)
        if self._gaps:
            given = (given - shapely.union_all(self._gaps)).simplify(CELL_PX)
        in_area = shapely.transform(given, self.to_native) & self.plan.region
        return polygons_of(polygons_of(in_area) - self._unreadable())

    def searched_on_map(self) -> BaseGeometry:
        return mapped(self.searched(), self.plan.placement.to_map)

    def missing(self) -> BaseGeometry:
        """The part of the area that the file or its server could not give, in native pixels."""
        return polygons_of(self._unreadable() & self.plan.region)

    @property
    def failure(self) -> str | None:
        """Why `missing` is not empty."""
        return self._reader.failure

    def _unreadable(self) -> BaseGeometry:
        failed = polygons_of([outline(window) for window in self._reader.failed])
        return shapely.transform(failed, self._level_to_native)


@contextmanager
def open_scene(
    source: Source | str | Path, *, gsd_m: float | None = None, area: Area | None = None
) -> Iterator[Scene]:
    """One raster as one scene. `gsd_m` states the size of its native pixels on the ground."""
    source = source if isinstance(source, Source) else Source(source)
    (plan,) = plan_scenes(source, gsd_m=gsd_m, area=area, split=False)
    with closing(Scene(plan)) as scene:
        yield scene
