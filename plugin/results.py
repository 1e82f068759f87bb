"""A detection's two layers in the project, and the filter behind the confidence slider.

What the dock needs is kept on the aircraft layer, so a saved project brings the slider back.
"""

from __future__ import annotations

from pathlib import Path

from qgis.core import QgsDataProvider, QgsMapLayer, QgsProject, QgsVectorFileWriter, QgsVectorLayer

from ..backend.protocol import AIRCRAFT_LAYER, SEARCHED_LAYER, PlaneSightError

_KEY = "planesight/"


class Result:
    """A view of an aircraft layer that `add_to_project` has marked."""

    def __init__(self, aircraft: QgsVectorLayer) -> None:
        self.aircraft = aircraft

    @classmethod
    def of(cls, layer: QgsMapLayer | None) -> Result | None:
        is_marked = layer is not None and layer.customProperty(_KEY + "searched")
        return cls(layer) if is_marked else None

    @property
    def searched(self) -> QgsVectorLayer | None:
        """None once the user has removed it."""
        return QgsProject.instance().mapLayer(self._get("searched"))

    @property
    def caption(self) -> str:
        return self._get("caption")

    @property
    def lowest_threshold(self) -> float:
        """The layer holds nothing less sure than this."""
        return float(self._get("lowest_threshold"))

    @property
    def threshold(self) -> float:
        return float(self._get("threshold"))

    def set_threshold(self, threshold: float) -> None:
        """Hides less sure finds from the map, the table and other tools. Not while editing."""
        if self.aircraft.setSubsetString(f'"score" >= {threshold}'):
            self._set(threshold=threshold)

    def write_draft(self, geopackage: Path) -> list[str]:
        """Writes what is showing to a new file, and returns the names of its layers."""
        options = QgsVectorFileWriter.SaveVectorOptions()
        options.driverName = "GPKG"
        for table, layer in self._tables().items():
            options.layerName = table
            error, cause, *_ = QgsVectorFileWriter.writeAsVectorFormatV3(
                layer, str(geopackage), layer.transformContext(), options
            )
            if error != QgsVectorFileWriter.WriterError.NoError:
                raise PlaneSightError(f"The result can't be saved: {cause}")
            options.actionOnExistingFile = (
                QgsVectorFileWriter.ActionOnExistingFile.CreateOrOverwriteLayer
            )
        return list(self._tables())

    def read_from(self, geopackage: Path) -> None:
        """Points the layers at the file that they were saved in, which holds what was showing."""
        for table, layer in self._tables().items():
            crs, source = layer.crs(), f"{geopackage}|layername={table}"
            layer.setDataSource(source, layer.name(), "ogr", QgsDataProvider.ProviderOptions())
            layer.setCrs(crs)
        self._set(lowest_threshold=self.threshold)

    def _tables(self) -> dict[str, QgsVectorLayer]:
        layers = {AIRCRAFT_LAYER: self.aircraft, SEARCHED_LAYER: self.searched}
        return {table: layer for table, layer in layers.items() if layer is not None}

    def _get(self, name: str) -> str:
        return str(self.aircraft.customProperty(_KEY + name))

    def _set(self, **values: str | float) -> None:
        for name, value in values.items():
            self.aircraft.setCustomProperty(_KEY + name, str(value))


def add_to_project(
    aircraft: QgsVectorLayer,
    searched: QgsVectorLayer,
    title: str,
    caption: str,
    lowest_threshold: float,
    threshold: float,
) -> Result:
    """Puts both layers in a group above all others."""
    result = Result(aircraft)
    result._set(searched=searched.id(), caption=caption, lowest_threshold=lowest_threshold)
    result.set_threshold(threshold)
    aircraft.setName("Aircraft")
    searched.setName("Searched")
    searched.setCustomProperty("skipMemoryLayersCheck", 1)  # one warning on closing is enough
    project = QgsProject.instance()
    project.addMapLayers([aircraft, searched], False)
    _hide_results_under(searched, title)
    group = project.layerTreeRoot().insertGroup(0, title)
    group.addLayer(aircraft).setCustomProperty("showFeatureCount", True)
    group.addLayer(searched)
    return result


def _hide_results_under(searched: QgsVectorLayer, title: str) -> None:
    """An earlier search of the same ground would show through, and seem to jam the slider."""
    for group in QgsProject.instance().layerTreeRoot().findGroups():
        earlier = [Result.of(node.layer()) for node in group.findLayers()]
        if group.name() == title and any(
            result and result.searched and result.searched.extent().intersects(searched.extent())
            for result in earlier
        ):
            group.setItemVisibilityChecked(False)
            group.setExpanded(False)
