"""The `count` job: aircraft for each zone and date, by wingspan class."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import shapely

from ..outputs.files import check_output, write_layers
from ..outputs.layer import Layer
from ..protocol import PlaneSightError, Progress, no_progress
from .rendering import render
from .results import read_results
from .surveys import Survey, all_surveys, titles, undated_note
from .tables import CLASSES
from .zones import NOT_OBSERVED, Tally, Zones, all_ground, read_zones

COUNTS_LAYER = "counts"
MOST_ROWS = 1_000_000
MOST_VERTICES = 50_000_000
"""Every row repeats its zone's outline."""
_PREVIEW_ROWS = 30


@dataclass(frozen=True)
class CountSummary:
    out: Path
    zones: int
    dates: int
    not_observed: int
    """How many rows have no count."""
    preview: tuple[str, ...]
    """The first rows, as a table in plain text."""
    style_qml: str
    notes: tuple[str, ...]


def count(
    results: Iterable[str | Path] | str | Path,
    out: str | Path,
    *,
    zones: str | Path | None = None,
    name_field: str | None = None,
    overwrite: bool = False,
    progress: Progress = no_progress,
) -> CountSummary:
    """Writes a row for each zone and date to a .gpkg, .geojson or .csv.

    With no `zones`, all the searched ground is one zone.
    """
    out = Path(out)
    check_output(out, [COUNTS_LAYER], overwrite)
    found = read_results(results, progress)
    own_zones = read_zones(zones, name_field, found) if zones else None
    surveys = all_surveys(found, progress)
    areas = own_zones or all_ground(found, surveys)
    _require_within_limits(areas, len(surveys))
    tallies = []
    for number, survey in enumerate(surveys):
        progress(0.2 + 0.6 * number / len(surveys), "Counting")
        tallies.append(areas.tally(survey))

    progress(0.8, "Writing the counts")
    layer = _layer(areas, surveys, tallies)
    notes = [*found.notes, *areas.notes, *undated_note(surveys)]
    not_observed = int((layer.columns["status"] == NOT_OBSERVED).sum())
    if not_observed == len(layer.geometries):
        notes.append("No zone lies on the searched ground; is their CRS right?")
    notes += write_layers(out, [layer], overwrite)
    return CountSummary(
        out=out,
        zones=len(areas.names),
        dates=len(surveys),
        not_observed=not_observed,
        preview=_preview(layer, titles(surveys)),
        style_qml=layer.style_qml or "",
        notes=tuple(notes),
    )


def _require_within_limits(zones: Zones, dates: int) -> None:
    for each, limit, things in (
        (len(zones.names), MOST_ROWS, "rows"),
        (int(shapely.get_num_coordinates(zones.shapes).sum()), MOST_VERTICES, "vertices"),
    ):
        if each * dates > limit:
            raise PlaneSightError(
                f"{len(zones.names):,} zones on {dates:,} dates would make {each * dates:,} "
                f"{things}, and the limit is {limit:,}; count fewer at a time"
            )


def _layer(zones: Zones, surveys: Sequence[Survey], tallies: Sequence[Tally]) -> Layer:
    """Zone by zone, and within a zone by date."""
    zone, survey = np.divmod(np.arange(len(zones.names) * len(surveys)), len(surveys))
    status = np.stack([tally.status for tally in tallies], axis=1).astype(object)
    by_class = np.stack([tally.by_class for tally in tallies], axis=1).reshape(len(zone), -1)
    is_seen = status != NOT_OBSERVED
    latest = len(surveys) - 1 - is_seen[:, ::-1].argmax(axis=1)
    counts = {"aircraft": by_class.sum(axis=1)}
    counts |= {f"code_{name.lower()}": by_class[:, n] for n, name in enumerate(CLASSES)}
    columns = {
        "zone": np.array(zones.names, dtype=object)[zone],
        "zone_number": (zone + 1).astype(np.int32),
        "acquired": np.array([one.acquired for one in surveys], dtype="datetime64[D]")[survey],
        "status": status.ravel(),
        "searched_share": np.stack([tally.share for tally in tallies], axis=1).ravel().round(4),
        **{
            name: np.ma.masked_array(values.astype(np.int32), ~is_seen.ravel())
            for name, values in counts.items()
        },
        "is_latest": survey == latest[zone],
        "source": np.array([one.source for one in surveys], dtype=object)[survey],
    }
    style = render("counts.qml", is_dated=any(one.acquired for one in surveys))
    return Layer(COUNTS_LAYER, "MultiPolygon", zones.shapes[zone], columns, zones.crs_wkt, style)


def _preview(layer: Layer, dates: Sequence[str]) -> tuple[str, ...]:
    shown = {name: values[:_PREVIEW_ROWS].tolist() for name, values in layer.columns.items()}
    rows = [["Zone", "Date", "Aircraft", "Searched", *CLASSES[:-1], "?"]]
    for row, (zone, share) in enumerate(zip(shown["zone"], shown["searched_share"], strict=True)):
        total, searched = shown["aircraft"][row], "unknown" if np.isnan(share) else f"{share:.0%}"
        classes = [str(shown[f"code_{name.lower()}"][row] or "") for name in CLASSES]
        cells = [NOT_OBSERVED if total is None else str(total), searched, *classes]
        rows.append([zone[:40], dates[row % len(dates)], *cells])
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    lines = [
        "  ".join([*map(str.ljust, row[:2], widths), *map(str.rjust, row[2:], widths[2:])]).rstrip()
        for row in rows
    ]
    more = len(layer.geometries) - _PREVIEW_ROWS
    return (*lines, f"and {more:,} more rows") if more > 0 else tuple(lines)
