"""What an unfinished job has found so far, kept beside its output so that the job can resume.

The file has a line of JSON for each part, under a hash of all that the part's finds depend on. So
a line that is stale, that a kill cut short, or that another job wrote is simply never asked for.
"""

import hashlib
import json
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

import numpy as np
import shapely
from shapely.errors import ShapelyError

from ..engines.choice import wants_full_precision
from ..outputs.atomic import cannot_write
from .finds import Finds
from .parts import Part, Settings
from .search import Findings

FORMAT_VERSION = 1


class Journal:
    """It passes over any part whose files have no stamps, since it could not notice a change."""

    def __init__(self, out: Path, settings: Settings) -> None:
        self._out = out
        self._path = out.with_name(f".{out.name}.resume")
        self._job = FORMAT_VERSION, replace(settings, model=None), wants_full_precision()

    def recall(self, parts: list[Part]) -> dict[Part, Findings]:
        """The findings of those parts that an earlier run has searched."""
        wanted = {self._key(part): part for part in parts if part.stamps}
        known = {}
        with suppress(OSError), self._path.open("rb") as lines:
            for line in lines:
                with suppress(ValueError, KeyError, TypeError, ShapelyError):
                    entry = json.loads(line)
                    table = np.array(entry["finds"], dtype=float).reshape(-1, 10)
                    known[wanted[entry["key"]]] = Findings(
                        Finds(table[:, 0], table[:, 1:5], table[:, 5:]),
                        shapely.from_wkb(entry["searched"]),
                        shapely.Polygon(),
                        None,
                        entry["device"],
                        entry["why_not_gpu"],
                    )
        return known

    def record(self, part: Part, findings: Findings) -> None:
        """A part that could not be read in full is left to be tried again."""
        if not part.stamps or findings.failure:
            return
        finds = findings.finds
        entry = {
            "key": self._key(part),
            "finds": np.column_stack([finds.scores, finds.boxes_px, finds.poses]).tolist(),
            "searched": findings.searched.wkb_hex,
            "device": findings.device,
            "why_not_gpu": findings.why_not_gpu,
        }
        try:
            self._path.parent.mkdir(parents=True, exist_ok=True)
            with self._path.open("ab") as file:
                file.write(b"\n" + json.dumps(entry).encode())  # The line before may be torn.
        except OSError as error:
            raise cannot_write(self._out, error) from None

    def discard(self) -> None:
        with suppress(OSError):
            self._path.unlink()

    def _key(self, part: Part) -> str:
        plan = part.plan
        source = replace(plan.source, acquired=None)  # Dates and shapes are given at the end.
        layout = plan.grid.to_native.tolist(), plan.region.wkb, plan.surroundings.wkb, part.rows
        return hashlib.sha256(repr((self._job, source, part.stamps, layout)).encode()).hexdigest()
