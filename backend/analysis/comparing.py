"""The `compare` job: what arrived, departed and stayed between two dates."""

from dataclasses import dataclass
from datetime import date
from pathlib import Path

import numpy as np
import shapely

from ..imagery.acquired import parse_date
from ..outputs.files import check_output, write_layers
from ..outputs.layer import Layer
from ..outputs.reproject import in_crs
from ..protocol import PlaneSightError, Progress, no_progress
from ..verdict_rules import MEASURES
from .alignment import LONGEST_SHIFT_M
from .changes import ARRIVED, CHANGES, DEPARTED, STAYED, UNOBSERVED, Changes, find_changes
from .rendering import render
from .results import read_results
from .surveys import Survey, by_date, repeat_ground, survey_of
from .tables import Finds, Look, Results

CHANGES_LAYER = "changes"


@dataclass(frozen=True)
class ComparisonSummary:
    out: Path
    arrived: int
    departed: int
    stayed: int
    unobserved: int
    before_date: date | None
    after_date: date | None
    misalignment_m: float | None
    """How far apart the two images typically are. None if no aircraft stayed to tell."""
    lines: tuple[str, ...]
    """The same, in words."""
    style_qml: str
    notes: tuple[str, ...]


def compare(
    before: str | Path,
    after: str | Path | None,
    out: str | Path,
    *,
    before_date: date | str | None = None,
    after_date: date | str | None = None,
    overwrite: bool = False,
    progress: Progress = no_progress,
) -> ComparisonSummary:
    """Writes each aircraft once, with its `change`, to a .gpkg, .geojson or .csv.

    With no `after`, both dates come from `before`: by default its two latest.
    """
    out = Path(out)
    check_output(out, [CHANGES_LAYER], overwrite)
    days = [parse_date(day) if day else None for day in (before_date, after_date)]
    results = read_results([before, after] if after else [before], progress)
    progress(0.4, "Matching the aircraft")
    chosen = days if after else _two_dates(results, *days)
    earlier = survey_of(results, _looks_of(results, 0, chosen[0]))
    later = survey_of(results, _looks_of(results, len(results.files) - 1, chosen[1]))
    changes = find_changes(results, earlier, later)

    progress(0.7, "Writing the changes")
    layer = _layer(results, earlier, later, changes)
    notes = [*results.notes, *_notes(earlier, later, changes)]
    notes += write_layers(out, [layer], overwrite)
    return ComparisonSummary(
        out=out,
        arrived=changes.count(ARRIVED),
        departed=changes.count(DEPARTED),
        stayed=changes.count(STAYED),
        unobserved=changes.count(UNOBSERVED),
        before_date=earlier.acquired,
        after_date=later.acquired,
        misalignment_m=changes.misalignment_m,
        lines=_lines(earlier, later, changes),
        style_qml=layer.style_qml or "",
        notes=tuple(notes),
    )


def _two_dates(results: Results, before: date | None, after: date | None) -> list[date | None]:
    days = sorted({look.acquired for look in results.looks if look.acquired})
    after = after or max(days, default=None)
    before = before or max((day for day in days if after and day < after), default=None)
    if before is None or before == after:
        raise PlaneSightError(
            f"{results.files[0]}: holds no two dates to compare ({_listed(results.looks)}); "
            "give a second result"
        )
    return [before, after]


def _looks_of(results: Results, file_number: int, day: date | None) -> list[Look]:
    """A file's looks, of one date if that is asked for. They may not show a place twice."""
    file = results.files[file_number]
    looks = [look for look in results.looks if look.file_number == file_number]
    chosen = [look for look in looks if day in (None, look.acquired)]
    if day and not chosen:
        raise PlaneSightError(f"{file}: holds nothing of {day} ({_listed(looks)})")
    if repeat_ground(by_date(results, chosen)):
        if len({look.acquired for look in chosen}) > 1:
            raise PlaneSightError(f"{file}: holds several dates ({_listed(chosen)}); choose one")
        raise PlaneSightError(
            f"{file}: holds several rasters that may show the same ground on different days; "
            "detect each to a file of its own, or give them dates"
        )
    return chosen


def _listed(looks: list[Look]) -> str:
    days = sorted({str(look.acquired or "undated") for look in looks})
    return "it has " + (
        ", ".join(days if len(days) < 9 else [*days[:4], "…", *days[-4:]]) or "none"
    )


def _layer(results: Results, before: Survey, after: Survey, changes: Changes) -> Layer:
    """An aircraft that stayed is shown as it is in the later imagery."""
    gone = changes.before != STAYED
    finds = Finds.joined(before.finds[gone], after.finds)
    seen_in = [np.full(gone.sum(), "before"), np.where(changes.after == STAYED, "both", "after")]
    columns = {
        "change": np.concatenate([changes.before[gone], changes.after]),
        "seen_in": np.concatenate(seen_in).astype(object),
        "score": finds.score,
        "source": results.column("source")[finds.look],
        "acquired": results.column("acquired", "datetime64[D]")[finds.look],
        "model": results.column("model")[finds.look],
        **{name: getattr(finds, name) for name in (*MEASURES, "verdict")},
    }
    crs_wkt, shapes = results.crs_wkts[0], finds.shape.copy()
    if results.plane.middle_deg is not None:
        moved = results.column("file_number", int)[finds.look] > 0
        shapes[moved] = in_crs(shapes[moved], results.crs_wkts[-1], crs_wkt)
        if not np.isfinite(shapely.bounds(shapes)).all():
            raise PlaneSightError(f"{results.files[-1]}: lies far from {results.files[0]}")
    kind = "MultiPolygon" if (shapely.get_num_geometries(shapes) > 1).any() else "Polygon"
    if (shapely.get_dimensions(shapes) < 2).any():
        kind, shapes = "Point", shapely.centroid(shapes)
    elif kind == "Polygon":
        shapes = shapely.get_geometry(shapes, 0)  # A shapefile's are multipolygons of one part.
    style = render("changes.qml", is_points=kind == "Point")
    return Layer(CHANGES_LAYER, kind, shapes, columns, crs_wkt, style)


def _lines(before: Survey, after: Survey, changes: Changes) -> tuple[str, ...]:
    lines = [", ".join(f"{changes.count(change):,} {change}" for change in CHANGES)]
    if before.acquired and after.acquired:
        lines.append(f"From {before.acquired} to {after.acquired}")
    if changes.misalignment_m:
        lines.append(f"Allowed for {changes.misalignment_m} m of misalignment")
    return tuple(lines)


def _notes(before: Survey, after: Survey, changes: Changes) -> list[str]:
    notes = []
    if before.acquired and after.acquired and before.acquired > after.acquired:
        notes.append(f"Before ({before.acquired}) is later than After ({after.acquired})")
    if before.ground.area and after.ground.area and not (before.ground & after.ground).area:
        notes.append("The two results have no searched ground in common")
    elif not changes.count(STAYED) and min(changes.count(ARRIVED), changes.count(DEPARTED)) >= 5:
        notes.append(
            f"No aircraft stayed. If the images are more than {LONGEST_SHIFT_M:g} m out of line, "
            "georeference one to the other first"
        )
    return notes
