"""Bringing result files onto one plane, with each find tied to the look that it came from."""

from collections import defaultdict
from collections.abc import Iterable
from datetime import date
from pathlib import Path

import numpy as np
import shapely

from ..imagery.grid import WORKING_GSD_M
from ..imagery.placement import LON_LAT, near_longitude, parse_crs, reprojection
from ..outputs.reproject import is_placed
from ..protocol import PlaneSightError, Progress
from ..verdict_rules import MEASURES, same_day
from .files import ResultFile, read_result_file
from .plane import Plane, Shapes
from .tables import Finds, Look, Results

_TYPICAL_SIDE_M = 33

_Key = tuple[str | None, date | None]


def read_results(addresses: Iterable[str | Path] | str | Path, progress: Progress) -> Results:
    """Raises `PlaneSightError` if any can't be used, since a total without it would be wrong."""
    files = []
    for address in [addresses] if isinstance(addresses, str | Path) else addresses:
        progress(0.0, "Reading the results")
        files.append(read_result_file(address))
    if not files:
        raise PlaneSightError("No result was given")
    telling = [one for one in files if len(_all_shapes(one))]
    if not telling:
        raise PlaneSightError(f"{files[0].path}: holds no aircraft and no searched ground")
    placed = [one for one in telling if is_placed(one.aircraft.crs_wkt)]
    for stray in (one for one in telling if placed and not is_placed(one.aircraft.crs_wkt)):
        raise PlaneSightError(
            f"{stray.path}: has no georeferencing, so it can't share a map with {placed[0].path}"
        )
    plane, is_measured = (_plane_on_earth(placed), True) if placed else _plane_in_units(files)
    looks: list[Look] = []
    finds = Finds.joined(*(_finds(one, number, plane, looks) for number, one in enumerate(files)))
    shapely.prepare([look.footprint for look in looks])
    blind = {look.file_number for look in looks if look.footprint.is_empty}
    return Results(
        files=[one.path for one in files],
        crs_wkts=[(one if len(_all_shapes(one)) else telling[0]).aircraft.crs_wkt for one in files],
        plane=plane,
        is_measured=is_measured,
        are_pictures=not placed and all(map(_is_in_pixels, files)),
        looks=looks,
        finds=finds,
        notes=[
            f"{files[number].path.name}: some or all of its aircraft have no layer `searched`, so "
            "ground without a find is taken as not observed. Detect writes that layer to a .gpkg"
            for number in sorted(blind)
        ],
    )


def _all_shapes(file: ResultFile) -> Shapes:
    return np.concatenate([file.searched.geometries, file.aircraft.geometries])


def _plane_on_earth(files: list[ResultFile]) -> Plane:
    longitudes = []
    for file in files:
        shapes = file.searched.geometries if len(file.searched.geometries) else _all_shapes(file)
        lon_lat = reprojection(file.aircraft.crs_wkt, LON_LAT)(shapely.bounds(shapes)[:, :2])
        longitudes.append(lon_lat[np.isfinite(lon_lat).all(axis=1), 0])
    return Plane.around(np.concatenate(longitudes))


def _plane_in_units(files: list[ResultFile]) -> tuple[Plane, bool]:
    """The size of a unit comes from the area that was searched, else from that of the aircraft."""
    for file in files:
        areas_m2 = 1e6 * file.searched.columns["area_km2"]
        if (known := areas_m2 > 0).any():
            units = shapely.area(file.searched.geometries[known]).sum()
            return Plane(None, float(np.sqrt(areas_m2[known].sum() / units))), True
    sides = np.sqrt(np.concatenate([shapely.area(one.aircraft.geometries) for one in files]))
    unit_m = _TYPICAL_SIDE_M / np.median(sides[sides > 0]) if sides.any() else WORKING_GSD_M
    return Plane(None, float(unit_m)), False


def _is_in_pixels(file: ResultFile) -> bool:
    """A plain picture hangs down and to the right of the origin."""
    points = shapely.get_coordinates(shapely.centroid(_all_shapes(file)))
    return bool(((points[:, 0] >= 0) & (points[:, 1] <= 0)).all())


def _finds(file: ResultFile, file_number: int, plane: Plane, looks: list[Look]) -> Finds:
    """A file's finds. Its looks are added to `looks`."""
    crs_wkt, columns = file.aircraft.crs_wkt, file.aircraft.columns
    shapes = file.aircraft.geometries
    if crs_wkt and parse_crs(crs_wkt).is_geographic:  # GeoJSON cuts them at the antimeridian.
        points, owners = shapely.get_coordinates(shapes, return_index=True)
        whole = near_longitude(points, points[np.searchsorted(owners, owners), :1])
        shapes = shapely.set_coordinates(shapes.copy(), whole)
    own_centres = shapely.get_coordinates(shapely.centroid(shapes))
    centres = plane.points(own_centres, crs_wkt)
    if not np.isfinite(centres).all():
        raise PlaneSightError(f"{file.path}: its aircraft are no place on Earth; is its CRS right?")
    sides = np.sqrt(shapely.area(shapes))[:, None]
    steps = (plane.points(own_centres + sides * step, crs_wkt) - centres for step in np.eye(2))
    side_m = np.sqrt(np.prod([np.hypot(*step.T) for step in steps], axis=0)) * plane.scale_m(
        centres
    )
    return Finds(
        look=_add_looks(file, file_number, plane, centres, looks),
        shape=shapes,
        centre=centres,
        side_m=np.where(side_m > 0, side_m, np.nan),
        **{name: columns[name] for name in ("score", *MEASURES, "verdict")},
    )


def _add_looks(
    file: ResultFile, file_number: int, plane: Plane, centres: Shapes, looks: list[Look]
) -> Shapes:
    """Returns the number of each find's look."""
    found, searched = file.aircraft.columns, file.searched.columns
    find_keys: list[_Key] = list(zip(found["source"], found["acquired"].tolist(), strict=True))
    footprints = plane.polygons(file.searched.geometries, file.searched.crs_wkt)
    rows_of = defaultdict(list)
    for row, key in enumerate(_searched_keys(file, set(find_keys))):
        rows_of[key].append(row)
    own: dict[_Key, Look] = {}

    def add(key: _Key, model: str | None, rows: list[int]) -> Look:
        known = [np.fmax.reduce(searched[n][rows], initial=np.nan) for n in ("threshold", "gsd_m")]
        ground = shapely.union_all(footprints[rows])
        own[key] = Look(len(looks), file_number, *key, model, known[0], known[1], ground)
        looks.append(own[key])
        return own[key]

    def look_of(row: int, source: str | None, day: date | None) -> Look:
        """For a find that names no searched raster, such as one drawn by hand."""
        fitting = [
            look
            for look in (recorded.values() if source is None or day is None else ())
            if source in (None, look.source)
            and same_day(day, look.acquired)
            and shapely.intersects_xy(look.footprint, *centres[row])
        ]
        if len({look.acquired for look in fitting}) == 1:
            return fitting[0]
        return own.get((source, day)) or add((source, day), found["model"][row], [])

    recorded = {key: add(key, searched["model"][rows[0]], rows) for key, rows in rows_of.items()}
    chosen = [recorded.get(key) or look_of(row, *key) for row, key in enumerate(find_keys)]
    return np.array([look.number for look in chosen], dtype=np.intp)


def _searched_keys(file: ResultFile, find_keys: set[_Key]) -> list[_Key]:
    """A date that the user has typed into all of a raster's finds is that raster's date."""
    columns = file.searched.columns
    keys: list[_Key] = list(zip(columns["source"], columns["acquired"].tolist(), strict=True))
    searched_on: dict[str | None, set[date | None]] = defaultdict(set)
    found_on: dict[str | None, set[date | None]] = defaultdict(set)
    for days, pairs in ((searched_on, keys), (found_on, [key for key in find_keys if key[1]])):
        for source, day in pairs:
            days[source].add(day)
    typed = {
        source: days.pop()
        for source, days in found_on.items()
        if len(days) == len(searched_on[source]) == 1
    }
    return [(source, typed.get(source, day)) for source, day in keys]
