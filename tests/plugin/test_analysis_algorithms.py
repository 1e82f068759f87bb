"""Count, Compare and Report in real QGIS, on results as the dock and the command leave them."""

import csv
import html
import zipfile

import pytest
from planesight.plugin.layers import write_table
from planesight.plugin.rasters.settings import public_name
from planesight.plugin.review.finds import Find, Verdict
from planesight.plugin.tasks import Feedback
from qgis.core import (
    QgsApplication,
    QgsDateTimeRange,
    QgsExpression,
    QgsExpressionContext,
    QgsExpressionContextUtils,
    QgsFeature,
    QgsGeometry,
    QgsMapRendererSequentialJob,
    QgsMapSettings,
    QgsProcessingContext,
    QgsProcessingOutputLayerDefinition,
    QgsProcessingUtils,
    QgsProject,
    QgsRectangle,
    QgsVariantUtils,
    QgsVectorLayer,
)
from qgis.PyQt.QtCore import QDate, QDateTime, QSize, QTime

from tests.plugin.helpers import UTM
from tests.plugin.made_results import GROUND, stand, temporary_result

MAY, JUNE = "2024-05-01", "2024-06-01"
NAMES = ["=1+1", "<script>"]


class Run:
    def __init__(self, name, **parameters):
        self.context, self.feedback = QgsProcessingContext(), Feedback()
        self.context.setProject(QgsProject.instance())
        shown = QgsProcessingOutputLayerDefinition("TEMPORARY_OUTPUT", QgsProject.instance())
        algorithm = QgsApplication.processingRegistry().algorithmById(f"planesight:{name}")
        self.outputs, _ = algorithm.run(
            {"OUTPUT": shown, **parameters}, self.context, self.feedback
        )
        self.error = "\n".join(self.feedback.errors)

    @property
    def layer(self):
        assert not self.error
        layer = QgsProcessingUtils.mapLayerFromString(self.outputs["OUTPUT"], self.context)
        layer.keep_alive = self  # the context owns it
        return layer

    def column(self, name):
        values = [feature[name] for feature in self.layer.getFeatures()]
        return [None if QgsVariantUtils.isNull(value) else value for value in values]

    @property
    def page(self):
        assert not self.error
        with open(self.outputs["OUTPUT"], encoding="utf-8") as file:
            return file.read()


@pytest.fixture
def zones(project):
    """A bow tie over the stands, as drawn by hand, and a zone that no imagery covers."""
    layer = QgsVectorLayer(f"Polygon?crs={UTM}&field=name:string", "Aprons", "memory")
    bow_tie = "499655 6000115, 499910 6000315, 499910 6000115, 499655 6000315, 499655 6000115"
    away = QgsRectangle(500_500, 6_000_100, 500_700, 6_000_300)
    shapes = QgsGeometry.fromWkt(f"POLYGON (({bow_tie}))"), QgsGeometry.fromRect(away)
    for name, shape in zip(NAMES, shapes, strict=True):
        feature = QgsFeature(layer.fields())
        feature.setGeometry(shape)
        feature.setAttributes([name])
        layer.dataProvider().addFeature(feature)
    return project.addMapLayer(layer)


def labels_drawn(layer, day=None):
    settings = QgsMapSettings()
    settings.setLayers([layer])
    settings.setDestinationCrs(layer.crs())
    settings.setExtent(GROUND.buffered(400))
    settings.setOutputSize(QSize(900, 700))
    if day:
        start = QDateTime(QDate.fromString(day, "yyyy-MM-dd"), QTime(0, 0))
        settings.setIsTemporal(True)
        settings.setTemporalRange(QgsDateTimeRange(start.addSecs(-50_000), start.addSecs(50_000)))
    scope = QgsExpressionContextUtils.mapSettingsScope(settings)
    settings.setExpressionContext(QgsExpressionContext([scope]))
    job = QgsMapRendererSequentialJob(settings)
    job.start()
    job.waitForFinished()
    results = job.takeLabelingResults()
    return sorted(label.labelText for label in results.allLabels())


def test_temporary_results_are_counted_as_they_show(zones):
    may, june = (
        temporary_result("may.tif", MAY),
        temporary_result("june.tif", JUNE, crs="EPSG:4326"),
    )
    june.set_threshold(0.6)
    run = Run("countaircraft", INPUT=[may.aircraft.id(), june.aircraft.id()], ZONES=zones.id())
    assert run.column("aircraft") == [5, 3, None, None]
    assert run.column("status") == ["observed"] * 2 + ["not observed"] * 2
    unseen = "<script>\nnot observed"
    assert labels_drawn(run.layer) == [unseen, f"=1+1\n3 aircraft, {JUNE}"]
    assert labels_drawn(run.layer, MAY) == [unseen, f"=1+1\n5 aircraft, {MAY}"]


def test_verdicts_on_a_temporary_result_are_honoured():
    result = temporary_result("reviewed.tif", MAY)
    result.verdict_store().change([Verdict("rejected", Find(stand(1), "reviewed.tif", MAY))], [])
    assert Run("countaircraft", INPUT=[result.aircraft]).column("aircraft") == [4]


def test_names_stay_text_and_null_stays_null_in_files(zones, tmp_path):
    inputs = {"INPUT": [temporary_result("may.tif", MAY).aircraft], "ZONES": zones}
    for name in ("counts.csv", "counts.xlsx", "counts.gpkg"):
        assert not Run("countaircraft", **inputs, OUTPUT=str(tmp_path / name)).error
    rows = csv.DictReader((tmp_path / "counts.csv").read_text("utf-8-sig").splitlines())
    assert [(row["zone"], row["aircraft"]) for row in rows] == [("'=1+1", "5"), ("<script>", "")]
    with zipfile.ZipFile(tmp_path / "counts.xlsx") as book:
        assert b"<t>=1+1</t>" in book.read("xl/sharedStrings.xml")
        assert b"<f>" not in book.read("xl/worksheets/sheet1.xml")
    assert labels_drawn(QgsVectorLayer(str(tmp_path / "counts.gpkg")))[0].endswith("not observed")


@pytest.mark.parametrize("as_points", [False, True])
def test_changes_open_styled_from_processing_and_from_their_file(tmp_path, as_points):
    may = temporary_result("may.tif", MAY, as_points=as_points)
    june = temporary_result("june.tif", JUNE, shift_m=7, as_points=as_points)
    june.aircraft.dataProvider().deleteFeatures([1])
    pair = {"BEFORE": may.aircraft, "AFTER": june.aircraft}
    run = Run("comparedates", **pair)
    assert (run.outputs["STAYED"], run.outputs["DEPARTED"], run.outputs["ARRIVED"]) == (4, 1, 0)
    saved = Run("comparedates", **pair, OUTPUT=str(tmp_path / "changes.gpkg"))
    for layer in (run.layer, QgsVectorLayer(saved.outputs["OUTPUT"])):
        categories = layer.renderer().categories()
        assert [each.value() for each in categories] == [
            "arrived",
            "departed",
            "stayed",
            "unobserved",
        ]
        assert len({each.symbol().color().name() for each in categories}) == 4


def test_a_geopackage_brings_its_searched_ground_and_a_filter_hides_a_date(tmp_path):
    may, june = temporary_result("may.tif", MAY), temporary_result("june.tif", JUNE)
    for table in ("aircraft", "searched"):
        getattr(may, table).dataProvider().addFeatures(list(getattr(june, table).getFeatures()))
    may.write_draft(archive := tmp_path / "archive.gpkg")
    assert Run("countaircraft", INPUT=str(archive)).column("aircraft") == [5, 5]
    assert Run("comparedates", BEFORE=str(archive)).outputs["STAYED"] == 5
    filtered = QgsVectorLayer(f"{archive}|layername=aircraft")
    filtered.setSubsetString(QgsExpression.createFieldEqualityExpression("acquired", JUNE))
    assert Run("countaircraft", INPUT=[filtered]).column("aircraft") == [5]


def test_searched_ground_can_be_given_apart(tmp_path):
    result = temporary_result("may.tif", MAY)
    write_table(result.aircraft, alone := tmp_path / "alone.gpkg", "aircraft")
    blind = Run("countaircraft", INPUT=[str(alone)])
    assert blind.column("searched_share") == [None] and "`searched`" in blind.feedback.notes[0]
    given = Run("countaircraft", INPUT=[str(alone)], SEARCHED=[result.searched])
    assert given.column("searched_share") == [1]


def test_the_report_has_pictures_the_sliders_threshold_and_plain_text(zones, airfield, scratch):
    result = temporary_result(str(airfield.path), MAY)
    result.set_threshold(0.6)
    page = Run("report", INPUT=[result.aircraft], ZONES=zones, TITLE="<b>Spring</b>").page
    assert page.count("<img") == 3 and "<dt>Threshold</dt><dd>0.6</dd>" in page
    assert html.escape("<b>Spring</b>") in page and "<script" not in page
    assert not list(scratch.iterdir())


def test_a_web_layer_in_the_project_gives_the_report_its_pictures(project, server):
    web_layer = project.addMapLayer(server.xyz_layer())
    result = temporary_result(public_name(web_layer), MAY)
    assert Run("report", INPUT=[result.aircraft]).page.count("<img") == 5
    project.removeMapLayer(web_layer)
    assert "not a file on this computer" in Run("report", INPUT=[result.aircraft]).page


def test_two_layers_with_one_address_are_not_taken_for_one():
    layers = [temporary_result(f"{day}.tif", day).aircraft for day in (MAY, JUNE)]
    for layer in layers:
        layer.setSubsetString('"score" > 0.6')
    run = Run("countaircraft", INPUT=[layer.source() for layer in layers])
    # Whether a filtered temporary layer keeps an address of its own depends on QGIS's version.
    assert "pick the layers again" in run.error or run.column("aircraft") == [3, 3]


def test_bad_input_is_named(zones, tmp_path, scratch):
    aircraft = temporary_result("may.tif", MAY).aircraft
    assert "Aprons: not a layer of aircraft" in Run("countaircraft", INPUT=[zones]).error
    gone = str(tmp_path / "gone.gpkg")
    assert f"{gone}: missing" in Run("countaircraft", INPUT=[aircraft, gone]).error
    assert Run("comparedates", BEFORE=aircraft).error.startswith(f"{aircraft.name()}: holds no two")
    assert not list(scratch.iterdir())
