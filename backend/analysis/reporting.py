"""The `report` job: one HTML file that holds all its pictures, and makes no request."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from datetime import date
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from ..imagery.source import Source
from ..outputs.atomic import atomic_file, require_writable
from ..protocol import PlaneSightError, Progress, no_progress
from . import chart, contact_sheet
from .account import Day, days_of, missing_imagery, number_range, zone_rows
from .overview import overviews
from .rasters import Rasters
from .rendering import render
from .results import read_results
from .surveys import all_surveys, undated_note
from .tables import CLASS_STARTS_M, CLASSES, Results
from .zones import read_zones

DEFAULT_CHIPS, MOST_CHIPS = 300, 2000
PICTURED_DATES = 8
"""The latest dates, which get a map, chips and a column in the table of zones."""
LISTED_DATES = 400
LISTED_ZONES = LISTED_RASTERS = 200


@dataclass(frozen=True)
class ReportSummary:
    out: Path
    aircraft: int
    """Over all dates."""
    dates: int
    chips: int
    notes: tuple[str, ...]


def report(
    results: Iterable[str | Path] | str | Path,
    out: str | Path,
    *,
    zones: str | Path | None = None,
    name_field: str | None = None,
    title: str | None = None,
    imagery: Sequence[Source | str | Path] | str | Path = (),
    chips: int | None = None,
    overwrite: bool = False,
    progress: Progress = no_progress,
) -> ReportSummary:
    """Writes maps, counts, a chart and at most `chips` pictures of aircraft to an .html file.

    `imagery` names rasters or folders, for imagery that is not where the results say.
    """
    out = Path(out)
    if out.suffix.lower() not in (".html", ".htm"):
        raise PlaneSightError(f"{out}: the report's name must end in .html")
    chips = DEFAULT_CHIPS if chips is None else chips
    if not 0 <= chips <= MOST_CHIPS:
        raise PlaneSightError(f"A report takes 0 to {MOST_CHIPS:,} chips, not {chips:,}")
    require_writable(out, overwrite)
    found = read_results(results, progress)
    areas = read_zones(zones, name_field, found) if zones else None
    rasters = Rasters(found, [imagery] if isinstance(imagery, str | Path) else imagery)
    surveys = all_surveys(found, progress)
    days = days_of(found, surveys[-LISTED_DATES:], progress)
    pictured = days[-PICTURED_DATES:]

    heartbeat = partial(progress, 0.3, "Drawing the maps")
    maps = overviews(found, [day.survey for day in pictured], areas, rasters, heartbeat)
    sheets = _sheets(found, pictured, chips, rasters, progress)
    progress(0.95, "Writing the report")
    notes = [*found.notes, *(areas.notes if areas else ()), *undated_note(surveys)]
    missing = missing_imagery(rasters.why_not)
    page = render(
        "report.html",
        title=title or "Aircraft report",
        today=date.today(),
        days=days,
        date_count=len(surveys),
        maps=list(zip(pictured, maps, strict=True)),
        sheets=sheets if chips else [],
        zone_count=len(areas.names) if areas else 0,
        zone_rows=zone_rows(areas, pictured, LISTED_ZONES) if areas else [],
        chart=chart.lay_out(
            [day.title for day in days], [day.by_class for day in days], [day.share for day in days]
        ),
        frame=chart,
        classes=CLASSES,
        class_starts_m=CLASS_STARTS_M,
        is_placed=found.plane.middle_deg is not None,
        notes=notes,
        missing=missing,
        **_method(found),
    )
    with atomic_file(out, overwrite) as draft:
        draft.write_text(page, encoding="utf-8", errors="replace")
    return ReportSummary(
        out=out,
        aircraft=sum(len(survey.finds) for survey in surveys),
        dates=len(surveys),
        chips=sum(len(sheet) for _, sheet in sheets),
        notes=(*notes, *missing),
    )


def _sheets(
    results: Results, days: Sequence[Day], most: int, rasters: Rasters, progress: Progress
) -> list[tuple[Day, list[contact_sheet.Chip]]]:
    """The latest date first."""
    counts = contact_sheet.share_out([len(day.survey.finds) for day in days], most)
    sheets = []
    for number, (day, count) in enumerate(zip(days, counts, strict=True)):
        heartbeat = partial(progress, 0.6 + 0.35 * number / len(days), "Cutting the chips")
        changes = day.changes.after if day.changes else None
        sheets.append(
            (day, contact_sheet.chips(results, day.survey, changes, count, rasters, heartbeat))
        )
    return sheets[::-1]


def _method(results: Results) -> dict[str, Any]:
    looks, finds = results.looks, results.finds
    counts = np.bincount(finds.look, minlength=len(looks)).tolist()
    listed = sorted(looks, key=lambda look: look.acquired or date.min)[-LISTED_RASTERS:]
    return {
        "models": sorted({look.model for look in looks if look.model}),
        "threshold": number_range([look.threshold for look in looks]),
        "pixel_size": number_range([look.gsd_m for look in looks], " m"),
        "find_count": len(finds),
        "reviewed_count": int(finds.is_reviewed.sum()),
        "raster_count": len(looks),
        "raster_rows": [
            (
                look,
                number_range([look.gsd_m], " m"),
                number_range([look.threshold]),
                counts[look.number],
            )
            for look in listed
        ],
    }
