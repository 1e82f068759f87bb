"""A layer of aircraft with its companions, and the filter behind the confidence slider.

What the dock needs is kept on the aircraft layer, so a saved project brings the slider back.
"""

from __future__ import annotations

import re
from functools import cached_property
from pathlib import Path

from qgis.core import QgsDataProvider, QgsMapLayer, QgsProject, QgsVectorLayer

from ..backend.protocol import AIRCRAFT_FIELDS, AIRCRAFT_LAYER, SEARCHED_LAYER
from ..backend.verdict_rules import VERDICTS_LAYER
from .layers import geopackage_of, open_table, set_everywhere, write_table
from .review.finds import Scene, rows
from .review.store import VerdictStore
from .review.verdict_file import VerdictFile

_KEY = "planesight/"
_FILTER = '"score" >= {} OR "score" IS NULL'  # An aircraft that was drawn by hand has no score.
_OUR_FILTER = re.compile(_FILTER.format(r"([\d.]+)"))
_DERIVED_FIELDS = {"change", "outcome"}


class Result:
    """A view of an aircraft layer, whether the dock, Processing or the command made it."""

    def __init__(self, aircraft: QgsVectorLayer) -> None:
        self.aircraft = aircraft

    @classmethod
    def of(cls, layer: QgsMapLayer | None) -> Result | None:
        if not (isinstance(layer, QgsVectorLayer) and layer.isValid() and layer.isSpatial()):
            return None
        names = set(layer.fields().names())
        return cls(layer) if names >= set(AIRCRAFT_FIELDS) and not names & _DERIVED_FIELDS else None

    @property
    def searched(self) -> QgsVectorLayer | None:
        """From the project, else from the layer's own GeoPackage."""
        layer = self._linked(SEARCHED_LAYER)
        return self._searched_in_file if layer is None else layer

    @property
    def verdicts(self) -> QgsVectorLayer | None:
        """The layer that shows them on the map, once there are any."""
        return self._linked(VERDICTS_LAYER)

    @property
    def layers(self) -> list[QgsVectorLayer]:
        """Those of the project."""
        layers = self.aircraft, self._linked(SEARCHED_LAYER), self.verdicts
        return [layer for layer in layers if layer is not None]

    @property
    def title(self) -> str:
        return str(self.aircraft.name())

    @property
    def caption(self) -> str:
        return self._get("caption") or self.title

    @property
    def lowest_threshold(self) -> float:
        """The layer holds nothing less sure than this."""
        if lowest := self._get("lowest_threshold"):
            return float(lowest)
        if (searched := self.searched) is None or "threshold" not in searched.fields().names():
            return 0
        return float(searched.minimumValue(searched.fields().indexOf("threshold")) or 0)

    @property
    def threshold(self) -> float:
        ours = _OUR_FILTER.fullmatch(self.aircraft.subsetString())
        return float(ours[1]) if ours else self.lowest_threshold

    @property
    def can_filter(self) -> bool:
        """Not while the layer is being edited, nor in place of a filter of the user's own."""
        subset = self.aircraft.subsetString()
        return not self.aircraft.isEditable() and bool(not subset or _OUR_FILTER.fullmatch(subset))

    def set_threshold(self, threshold: float) -> None:
        """Hides less sure finds from the map, the table and other tools."""
        layer, subset = self.aircraft, _FILTER.format(threshold)
        if layer.providerType() != "memory":
            layer.setSubsetString(subset)
        # The layer's own method would drop the id from a temporary layer's source. Processing's
        # dialogs would then take every result for the same one.
        elif layer.dataProvider().setSubsetString(subset):
            layer.updateExtents()
            layer.subsetStringChanged.emit()
            layer.triggerRepaint()

    def scenes(self) -> list[Scene]:
        if (searched := self.searched) is not None:
            table = rows(searched, ["source", "acquired", "area_km2"])
            return [Scene(ground, *values) for _, ground, values in table]
        pictures = {tuple(values) for _, _, values in rows(self.aircraft, ["source", "acquired"])}
        return [Scene(None, source, acquired) for source, acquired in pictures]

    def verdict_store(self) -> VerdictStore:
        sources = {scene.source for scene in self.scenes()}
        return VerdictStore(geopackage_of(self.aircraft), sources, self.aircraft.crs())

    def write_draft(self, geopackage: Path) -> list[str]:
        """Writes what is showing, and any verdicts, to a new file. Returns its layers' names."""
        names, geopackage = [AIRCRAFT_LAYER], Path(geopackage)
        write_table(self.aircraft, geopackage, AIRCRAFT_LAYER)
        if (searched := self.searched) is not None:
            write_table(searched, geopackage, SEARCHED_LAYER)
            names.append(SEARCHED_LAYER)
            if _OUR_FILTER.fullmatch(self.aircraft.subsetString()):
                set_everywhere(open_table(geopackage, SEARCHED_LAYER), "threshold", self.threshold)
        if verdicts := self.verdict_store().read():
            VerdictFile(geopackage, self.aircraft.crs()).change(verdicts, [])
            names.append(VERDICTS_LAYER)
        return names

    def read_from(self, geopackage: Path) -> None:
        """Points the layers at the file that they were saved in, which holds what was showing."""
        self.remember(lowest_threshold=self.threshold)
        tables = {AIRCRAFT_LAYER: self.aircraft, SEARCHED_LAYER: self._linked(SEARCHED_LAYER)}
        for table, layer in tables.items():
            if layer is not None:
                crs, source = layer.crs(), f"{geopackage}|layername={table}"
                layer.setDataSource(source, layer.name(), "ogr", QgsDataProvider.ProviderOptions())
                layer.setCrs(crs)
        if (verdicts := self.verdicts) is not None:
            QgsProject.instance().removeMapLayer(verdicts)  # It comes back from the new file.
        self.verdict_store().catch_up(take_all=True)

    def remember(self, **values: str | float) -> None:
        """Keeps a caption, a lowest threshold or the id of a companion with the layer."""
        for name, value in values.items():
            self.aircraft.setCustomProperty(_KEY + name, str(value))

    @cached_property
    def _searched_in_file(self) -> QgsVectorLayer | None:
        file = geopackage_of(self.aircraft)
        return open_table(file, SEARCHED_LAYER) if file else None

    def _linked(self, table: str) -> QgsVectorLayer | None:
        return QgsProject.instance().mapLayer(self._get(table))

    def _get(self, name: str) -> str:
        return str(self.aircraft.customProperty(_KEY + name, ""))
