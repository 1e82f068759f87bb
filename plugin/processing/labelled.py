"""What evaluating and training share: imagery and its labels, as parameters and as arguments."""

from __future__ import annotations

from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from qgis.core import (
    QgsCoordinateTransformContext,
    QgsFeatureSource,
    QgsProcessing,
    QgsProcessingContext,
    QgsProcessingException,
    QgsProcessingFeedback,
    QgsProcessingParameterBoolean,
    QgsProcessingParameterEnum,
    QgsProcessingParameterFeatureSource,
    QgsProcessingParameterFile,
    QgsProcessingParameterRasterLayer,
    QgsProcessingParameterString,
    QgsVectorFileWriter,
)

from ...backend.protocol import PlaneSightError
from ..rasters.area import Area, union_of
from ..rasters.raster_input import RasterInput
from ..results import Result
from .base import BackendAlgorithm, optional_number, plain_errors, run_on_worker
from .detect_aircraft import DEVICES

LABELS_HELP = """\
Give a raster layer or a folder of images. <b>Labels</b> is a layer with a polygon round each \
aircraft. Without one, COCO, DOTA, YOLO or Pascal VOC files are read from beside the images, or \
from <b>Label file</b>. A layer of detected aircraft counts as you have reviewed it.

Every aircraft must be labelled. If you labelled only a part of the imagery, or it is a web layer, \
give that part as <b>Labelled area</b>."""


class LabelledAlgorithm(BackendAlgorithm):
    """An algorithm whose input is imagery with its aircraft labelled."""

    def add_labelled_imagery(self) -> None:
        polygons = [QgsProcessing.SourceType.TypeVectorPolygon]
        folder = QgsProcessingParameterFile.Behavior.Folder
        for parameter in (
            QgsProcessingParameterRasterLayer("INPUT", "Imagery", optional=True),
            QgsProcessingParameterFile("FOLDER", "Or a folder of images", folder, optional=True),
            QgsProcessingParameterFeatureSource("LABELS", "Labels", polygons, optional=True),
            QgsProcessingParameterFeatureSource("AREA", "Labelled area", polygons, optional=True),
            QgsProcessingParameterBoolean("OVERWRITE", "Overwrite existing outputs", False),
        ):
            self.addParameter(parameter)
        for parameter in (
            QgsProcessingParameterFile("LABEL_FILE", "Label file", optional=True),
            QgsProcessingParameterString("CLASSES", "Aircraft classes (a, b, c*)", optional=True),
            QgsProcessingParameterBoolean("NOSE_FIRST", "Labels start across the nose", False),
            QgsProcessingParameterFile("GROUND", "Images with no aircraft", folder, optional=True),
            optional_number("GSD", "Ground size of a pixel, in metres", maximum=1000),
            QgsProcessingParameterEnum("DEVICE", "Device", DEVICES.values(), defaultValue=0),
        ):
            self.add_advanced(parameter)

    def prepareAlgorithm(
        self,
        parameters: dict[str, Any],
        context: QgsProcessingContext,
        feedback: QgsProcessingFeedback,
    ) -> bool:
        """Takes all that it needs from the project, which may change while the job runs."""
        with plain_errors():
            layer = self.parameterAsRasterLayer(parameters, "INPUT", context)
            if bool(layer and layer.isValid()) == bool(parameters.get("FOLDER")):
                raise PlaneSightError("Give either a raster that QGIS can open, or a folder")
            self._labels = self.parameterAsSource(parameters, "LABELS", context)
            if parameters.get("LABELS") and self._labels is None:
                raise PlaneSightError(self.invalidSourceError(parameters, "LABELS"))
            self._reviewed = self._draft_of_result(parameters, context)
            polygons = self.parameterAsSource(parameters, "AREA", context)
            self._area = (
                None if polygons is None else Area(union_of(polygons), polygons.sourceCrs())
            )
            self.raster = layer and RasterInput(layer, self._area, context.transformContext())
        return True

    def run_labelled(
        self,
        job: str,
        parameters: dict[str, Any],
        context: QgsProcessingContext,
        feedback: QgsProcessingFeedback,
        scratch: Path,
        **arguments: Any,
    ) -> Any:
        """Runs a job on the imagery and labels, logs its report, and returns its summary."""
        imagery: list[Any] = [self.path(parameters, "FOLDER", context)]
        if self.raster and self.raster.needs_export(feedback):
            imagery = self.raster.exported_sources(scratch, feedback)
            if self.raster.failures:
                raise PlaneSightError("\n".join(self.raster.failures))
        elif self.raster:
            imagery = self.raster.direct_sources()
        labels, label_name = self.path(parameters, "LABEL_FILE", context), ""
        if self._labels is not None:
            labels, label_name = scratch / "labels.gpkg", self._labels.sourceName()
            if self._reviewed:
                labels.write_bytes(self._reviewed)
            else:
                _save(self._labels, labels)
        ground = self.path(parameters, "GROUND", context)
        classes = self.parameterAsString(parameters, "CLASSES", context).split(",")
        arguments.update(
            imagery=imagery,
            labels=labels,
            ground=[ground] if ground else [],
            classes=[name.strip() for name in classes if name.strip()],
            nose_first=self.parameterAsBoolean(parameters, "NOSE_FIRST", context),
            area=self._area.as_record() if self._area else None,
            gsd_m=self.number(parameters, "GSD", context),
            device=list(DEVICES)[self.parameterAsEnum(parameters, "DEVICE", context)],
            overwrite=self.parameterAsBoolean(parameters, "OVERWRITE", context),
        )
        try:
            summary = run_on_worker(job, feedback, **arguments)
        except QgsProcessingException as error:
            words = str(error).replace(str(scratch / "labels.gpkg"), label_name)
            words = words.replace("--class", "Aircraft classes").replace("--labels", "Label file")
            raise QgsProcessingException(words) from None
        for line in summary["report"]:
            feedback.pushConsoleInfo(line.replace(" ", "\N{NO-BREAK SPACE}"))  # the log is HTML
        for note in summary["notes"]:
            feedback.pushWarning(note)
        return summary

    def _draft_of_result(self, parameters: dict[str, Any], context: QgsProcessingContext) -> bytes:
        """If the labels are a whole result of ours: a GeoPackage of it, with its verdicts."""
        is_a_selection = getattr(parameters.get("LABELS"), "selectedFeaturesOnly", False)
        result = Result.of(self.parameterAsVectorLayer(parameters, "LABELS", context))
        if result is None or is_a_selection:
            return b""
        with TemporaryDirectory(prefix="planesight-") as folder:
            result.write_draft(draft := Path(folder, "labels.gpkg"))
            return draft.read_bytes()


def _save(labels: QgsFeatureSource, path: Path) -> None:
    """A copy for the backend, since the layer may be in memory, filtered, or still being edited."""
    options = QgsVectorFileWriter.SaveVectorOptions()
    options.layerOptions = ["FID=planesight_row"]  # a merged layer's own `fid` often repeats
    transforms = QgsCoordinateTransformContext()
    writer = QgsVectorFileWriter.create(
        str(path), labels.fields(), labels.wkbType(), labels.sourceCrs(), transforms, options
    )
    is_saved = writer.addFeatures(list(labels.getFeatures()))
    cause = writer.errorMessage()
    del writer  # which closes the file
    if not is_saved:
        raise PlaneSightError(f"{labels.sourceName()}: can't be copied for the backend ({cause})")
