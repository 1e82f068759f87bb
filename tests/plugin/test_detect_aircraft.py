import json
import sqlite3
from concurrent.futures import ThreadPoolExecutor

import pytest
from planesight.backend.protocol import AIRCRAFT_FIELDS
from planesight.plugin.tasks import Feedback
from qgis.core import (
    Qgis,
    QgsProcessingContext,
    QgsProcessingModelAlgorithm,
    QgsProcessingModelChildAlgorithm,
    QgsProcessingModelChildParameterSource,
    QgsProcessingModelOutput,
    QgsProcessingOutputLayerDefinition,
    QgsProcessingUtils,
    QgsVectorFileWriter,
    QgsVectorLayer,
)

from tests.plugin.helpers import UTM, agreement, centres, detect


def test_the_outputs_have_the_public_fields(airfield):
    result = detect(INPUT=str(airfield.path), ACQUIRED="2024-05-17")
    assert tuple(result.aircraft.fields().names()) == AIRCRAFT_FIELDS
    assert result.aircraft.featureCount() == result.outputs["COUNT"]
    assert result.aircraft.minimumValue(0) >= result.outputs["MODEL_THRESHOLD"]
    assert result.aircraft.uniqueValues(1) == {str(airfield.path)}
    assert [day.toString("yyyy-MM-dd") for day in result.aircraft.uniqueValues(2)] == ["2024-05-17"]
    assert result.searched.extent() == airfield.extent
    assert result.aircraft.crs().authid() == UTM


def test_points_can_be_asked_for(airfield):
    aircraft = detect(INPUT=str(airfield.path), GEOMETRY=2).aircraft
    assert aircraft.geometryType() == Qgis.GeometryType.Point
    assert agreement(centres(aircraft), airfield.found, 0.01) == 1


@pytest.mark.parametrize("name", ["found.gpkg", "found.geojson", "found.csv", "found.shp"])
def test_an_existing_output_is_replaced_only_when_asked(name, airfield, tmp_path):
    out = tmp_path / name
    parameters = {"INPUT": str(airfield.path), "OUTPUT": str(out), "SEARCHED": None}
    assert detect(**parameters, THRESHOLD=1).outputs["COUNT"] == 0
    before = out.read_bytes()
    refused = detect(**parameters)
    assert refused.error == f"{out}: already exists; choose another name, or Overwrite"
    assert out.read_bytes() == before
    assert detect(**parameters, OVERWRITE=True).aircraft.featureCount() == len(airfield.found)


def test_geojson_is_in_wgs_84(airfield, tmp_path):
    detect(INPUT=str(airfield.path), OUTPUT=str(tmp_path / "found.geojson"), GEOMETRY=2)
    first = json.loads((tmp_path / "found.geojson").read_text())["features"][0]
    assert first["geometry"]["coordinates"] == pytest.approx([3, 54.15], abs=0.01)


def test_a_geopackage_that_is_open_in_qgis_keeps_its_other_layers(airfield, project, tmp_path):
    out = str(tmp_path / "work.gpkg")
    options = QgsVectorFileWriter.SaveVectorOptions()
    options.layerName = "aprons"
    aprons = detect(INPUT=str(airfield.path)).searched
    QgsVectorFileWriter.writeAsVectorFormatV3(aprons, out, project.transformContext(), options)
    kept = project.addMapLayer(QgsVectorLayer(f"{out}|layername=aprons"))

    shown = QgsProcessingOutputLayerDefinition(out, project)
    result = detect(INPUT=str(airfield.path), OUTPUT=shown, SEARCHED=out)
    assert result.aircraft.featureCount() == len(airfield.found)
    assert result.context.willLoadLayerOnCompletion(result.outputs["OUTPUT"])
    assert result.searched.featureCount() == len(list(kept.getFeatures())) == 1
    tables = sqlite3.connect(out).execute("SELECT table_name FROM gpkg_contents").fetchall()
    assert sorted(tables) == [("aircraft",), ("aprons",), ("searched",)]


def test_an_output_that_cannot_be_written_is_refused_before_the_search(airfield, tmp_path):
    (tmp_path / "file").touch()
    out = tmp_path / "file" / "found.gpkg"
    result = detect(INPUT=airfield.endless(tmp_path), OUTPUT=str(out))
    assert result.error == f"{out}: can't be written (Not a directory)"


@pytest.mark.parametrize("content", [None, "not a picture"])
def test_a_missing_file_or_one_that_is_no_raster_gives_one_line(content, tmp_path):
    path = tmp_path / "scene.tif"
    if content:
        path.write_text(content)
    assert detect(INPUT=str(path)).error == f"{path}: missing, or not a raster that QGIS can open"


def test_two_jobs_at_once_both_finish(airfield):
    def count(threshold):
        return detect(INPUT=str(airfield.path), THRESHOLD=threshold).outputs["COUNT"]

    expected = [len(airfield.found), 0]
    with ThreadPoolExecutor(2) as threads:
        assert list(threads.map(count, [None, 1])) == expected


def test_it_runs_inside_a_model(airfield, project):
    step = QgsProcessingModelChildAlgorithm("planesight:detectaircraft")
    source = QgsProcessingModelChildParameterSource.fromStaticValue(str(airfield.path))
    step.setChildId("detect")
    step.addParameterSources("INPUT", [source])
    output = QgsProcessingModelOutput("found")
    output.setChildOutputName("OUTPUT")
    step.setModelOutputs({"found": output})
    model, context = QgsProcessingModelAlgorithm("Count"), QgsProcessingContext()
    model.addChildAlgorithm(step)
    model.updateDestinationParameters()
    context.setProject(project)
    name = model.destinationParameterDefinitions()[0].name()
    outputs, _ = model.run({name: "TEMPORARY_OUTPUT"}, context, Feedback())
    found = QgsProcessingUtils.mapLayerFromString(outputs[name], context)
    assert found.featureCount() == len(airfield.found)
