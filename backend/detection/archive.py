"""Working through a job's rasters, here or on a cluster, and not again through what is done."""

from collections.abc import Sequence
from contextlib import closing
from functools import partial
from pathlib import PurePath

from ..cluster import CRASHED, run_tasks
from ..imagery.plan import Plan
from ..imagery.stamps import file_stamps
from ..protocol import Progress
from .journal import Journal
from .parts import Part, Settings, bands_of, search_part
from .search import Findings


def cut_into_parts(rasters: Sequence[Sequence[Plan]], progress: Progress) -> list[list[Part]]:
    """The parts of each raster, scene by scene and from the top."""
    parts = []
    for number, plans in enumerate(rasters, 1):
        progress(0.0, "Checking the files")
        source = plans[0].source
        bands = [(plan, rows) for plan in plans for rows in bands_of(plan)]
        caption = f"{PurePath(source.label).name} ({number:,} of {len(rasters):,}): "
        stamps = file_stamps(source) if len(rasters) * len(bands) > 1 else None
        parts.append([Part(*band, stamps, caption if len(rasters) > 1 else "") for band in bands])
    return parts


def search_parts(
    parts: list[Part],
    settings: Settings,
    journal: Journal,
    scheduler: str | None,
    progress: Progress,
) -> tuple[dict[Part, Findings], int]:
    """The findings of every part, and how many of them an earlier run had left."""
    findings = journal.recall(parts)
    resumed = len(findings)
    rest = [part for part in parts if part not in findings]
    work, sizes = partial(search_part, settings), [part.size_px for part in rest]
    progress(0.0, "Loading the model")
    with closing(run_tasks(work, rest, sizes, scheduler, progress)) as outcomes:
        for part, outcome in outcomes:
            findings[part] = outcome or part.unsearched(CRASHED)
            journal.record(part, findings[part])
    return findings, resumed
