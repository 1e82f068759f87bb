"""PlaneSight's own GeoPackage as labels: its finds, as corrected by the user's verdicts."""

from dataclasses import dataclass
from pathlib import Path, PureWindowsPath

import numpy as np
import shapely

from ..imagery.plan import Plan
from ..outputs.layer import Layer
from ..outputs.reading import layer_kinds, read_layer
from ..protocol import AIRCRAFT_LAYER, SEARCHED_LAYER, PlaneSightError
from ..verdict_rules import VERDICTS_LAYER
from ..verdicts import honour_verdicts
from .vector import VectorLabels, labels_of


@dataclass(frozen=True)
class ResultLabels:
    """Each raster has only its own finds: on another date the aircraft stood elsewhere."""

    file: Path
    aircraft: Layer
    searched: Layer

    def of(self, plan: Plan) -> tuple[VectorLabels, shapely.Geometry] | None:
        """A raster's labels, and the pixels that were searched. None if it is not in the result."""
        sources = set(self.searched.columns["source"])
        label = plan.source.label
        # The folder may have moved since, say to a machine with a GPU.
        namesakes = [each for each in sources if _file_name(each) == _file_name(label)]
        if label not in sources and len(namesakes) != 1:
            return None
        source = label if label in sources else namesakes[0]
        own = self.aircraft.columns["source"]
        rows = np.flatnonzero([each in (source, None) for each in own])  # None if drawn by hand
        shapes = self.aircraft.geometries[rows]
        origins = [f"{self.file}, the aircraft at {shapely.centroid(each)}" for each in shapes]
        fields = {name: values[rows] for name, values in self.aircraft.columns.items()}
        labels = labels_of(self.file, self.aircraft.crs_wkt, shapes, fields, origins)
        ground = self.searched.geometries[self.searched.columns["source"] == source]
        ground_px = shapely.transform(ground, lambda xy: labels.in_pixels(xy, plan))
        return labels, shapely.union_all(shapely.make_valid(ground_px))

    @property
    def note(self) -> str:
        verdicts = self.aircraft.columns["verdict"]
        unreviewed = verdicts.tolist().count(None)
        return f"{unreviewed} of the {len(verdicts)} labels are finds that nobody has reviewed"


def read_result(file: Path, layer: str) -> ResultLabels | None:
    """None if the file is not a result, or if a layer of the user's own is meant."""
    if file.suffix.lower() != ".gpkg" or layer not in ("", AIRCRAFT_LAYER, VERDICTS_LAYER):
        return None
    tables = layer_kinds(file)
    if AIRCRAFT_LAYER in tables and SEARCHED_LAYER in tables:
        aircraft, searched = read_layer(file, AIRCRAFT_LAYER), read_layer(file, SEARCHED_LAYER)
        if "source" in aircraft.columns and "source" in searched.columns:
            return ResultLabels(file, honour_verdicts(aircraft, searched, file), searched)
    if VERDICTS_LAYER in tables:
        raise PlaneSightError(f"{file}: verdicts are labels only beside aircraft and searched")
    return None


def _file_name(source: str | None) -> str:
    return PureWindowsPath(source or "").name  # takes either slash
