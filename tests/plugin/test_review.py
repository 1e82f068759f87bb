"""The Review tab, by key and mouse, on results that are written here or really detected."""

import math

import pytest
from planesight.plugin.review.verdict_file import logbook_path
from qgis.core import (
    QgsCoordinateReferenceSystem,
    QgsDateTimeRange,
    QgsPointXY,
    QgsRasterLayer,
    QgsVectorLayer,
    QgsVectorLayerTemporalContext,
    QgsVectorLayerUtils,
)
from qgis.PyQt.QtCore import QDate, QDateTime, QEvent, QPoint, Qt, QTime
from qgis.PyQt.QtGui import QKeyEvent

from tests.plugin.helpers import click, run_to_end, save_as
from tests.plugin.made_results import SCORES, stand, temporary_result

DOUBTFUL_FIRST = sorted(range(len(SCORES)), key=SCORES.__getitem__)


@pytest.fixture
def new_run(dock, canvas, project, airfield):
    """Shows a new temporary result on the airfield in the Review tab."""
    raster = project.addMapLayer(QgsRasterLayer(str(airfield.path), "Airfield"), False)
    project.layerTreeRoot().addLayer(raster)
    canvas.setDestinationCrs(raster.crs())
    canvas.setExtent(raster.extent())

    def show(**options):
        result = temporary_result(**{"source": str(airfield.path), **options})
        dock.follow(result.aircraft)
        dock.tabs.setCurrentIndex(1)
        return result

    return show


@pytest.fixture
def press(qtbot, dock):
    return lambda keys: qtbot.keyClicks(dock.review_tab, keys)


def words(dock):
    return [item.word for item in dock.review_tab.review.items]


def stored(path):
    layer = QgsVectorLayer(f"{path}|layername=verdicts")
    return sorted(feature["verdict"] for feature in layer.getFeatures())


def draw(qtbot, canvas, *points):
    qtbot.keyClicks(canvas, "d")
    for point in points:
        pixel = canvas.getCoordinateTransform().transform(point)
        place = QPoint(round(pixel.x()), round(pixel.y()))
        qtbot.mouseClick(canvas.viewport(), Qt.MouseButton.LeftButton, pos=place)


def test_keys_step_through_the_doubtful_finds_first_and_save_at_once(
    qtbot, dock, canvas, new_run, press, airfield
):
    new_run()
    for key, number in zip("rar", DOUBTFUL_FIRST[:3], strict=True):
        assert canvas.center().distance(stand(number).centroid().asPoint()) < 0.01
        press(key)
    assert stored(logbook_path(str(airfield.path))) == ["accepted", "rejected", "rejected"]
    assert dock.detect_tab.result.count.text() == f"{len(SCORES) - 2} aircraft"
    assert dock.review_tab.panel.progress.text() == "3 of 5 reviewed · 1 accepted, 2 rejected"

    qtbot.keyClick(dock.review_tab, Qt.Key.Key_Left)
    press("a")
    assert words(dock) == ["rejected", "accepted", "accepted", None, None]
    press("zz")
    assert words(dock) == ["rejected", "accepted", None, None, None]
    assert dock.review_tab.position == 2
    assert stored(logbook_path(str(airfield.path))) == ["accepted", "rejected"]


def test_a_key_held_down_or_pressed_in_another_tab_passes_no_verdict(
    qtbot, qapp, dock, canvas, new_run
):
    new_run()
    held = QKeyEvent(QEvent.Type.KeyPress, Qt.Key.Key_A, Qt.KeyboardModifier.NoModifier, "a", True)
    qapp.sendEvent(dock.review_tab, held)
    dock.tabs.setCurrentIndex(0)
    qtbot.keyClicks(canvas, "r")
    assert set(words(dock)) == {None}


def test_the_chip_and_the_map_show_the_finds_own_raster(qtbot, dock, project, new_run, airfield):
    result, chip = new_run(), dock.review_tab.panel.chip
    for _ in range(4):  # faster than chips are drawn
        qtbot.keyClick(dock.review_tab, Qt.Key.Key_Right)
    qtbot.waitUntil(lambda: not chip.picture.isNull())
    raster = project.mapLayersByName("Airfield")[0]
    centre = dock.review_tab.item.find.geometry.centroid().asPoint()
    green, _ = raster.dataProvider().sample(centre, 2)
    assert chip.picture.pixelColor(chip.picture.rect().center()).green() == pytest.approx(
        green, abs=25
    )

    dock.tabs.setCurrentIndex(0)
    later = airfield.path.with_name("later.tif")
    later.write_bytes(airfield.path.read_bytes())
    above = project.addMapLayer(QgsRasterLayer(str(later), "Later"), False)
    nodes = [project.layerTreeRoot().insertLayer(1, above)]
    nodes.append(project.layerTreeRoot().findLayer(temporary_result(str(later)).aircraft))
    dock.tabs.setCurrentIndex(1)
    assert [node.isVisible() for node in nodes] == [False, False]
    project.removeMapLayer(result.aircraft)
    assert dock.review_tab.review is None


@pytest.mark.parametrize("options", [{"shift_m": 2}, {"crs": "EPSG:4326"}, {"as_points": True}])
def test_verdicts_outlive_the_project_and_hold_for_a_new_run(
    dock, project, new_run, press, options
):
    new_run()
    press("ra")
    project.clear()
    result = new_run(**options)
    assert words(dock) == ["rejected", "accepted", None, None, None]
    assert result.verdicts.featureCount() == 2
    press("r")
    new_run()
    assert words(dock) == ["rejected", "accepted", "rejected", None, None]
    new_run(source="another.tif")
    assert set(words(dock)) == {None}


def test_a_missed_aircraft_is_drawn_with_three_clicks(qtbot, dock, canvas, new_run, press):
    new_run()
    x, y = canvas.center().x(), canvas.center().y() + 50
    draw(qtbot, canvas, QgsPointXY(x - 20, y), QgsPointXY(x + 20, y), QgsPointXY(x, y + 17))
    drawn = dock.review_tab.item
    measures = drawn.find.length_m, drawn.find.wingspan_m, drawn.find.heading_deg
    assert drawn.word == "added" and measures == pytest.approx((40, 34, 90), abs=1)
    assert dock.detect_tab.result.count.text() == f"{len(SCORES) + 1} aircraft"
    press("z")
    assert set(words(dock)) == {None}

    canvas.setCenter(QgsPointXY(x, y + 1000))
    y += 1000
    draw(qtbot, canvas, QgsPointXY(x - 20, y), QgsPointXY(x + 20, y), QgsPointXY(x, y + 17))
    assert dock.review_tab.error.text() == "That lies outside the ground that was searched."


def test_an_aircraft_drawn_on_a_map_in_degrees_is_a_rectangle_on_the_ground(
    qtbot, dock, canvas, new_run
):
    canvas.setDestinationCrs(QgsCoordinateReferenceSystem("EPSG:4326"))
    new_run()
    east = 1 / (111_400 * math.cos(math.radians(canvas.center().y())))
    places_m = (0, 30), (30, 60), (5, 55)
    x, y = canvas.center().x(), canvas.center().y()
    draw(qtbot, canvas, *(QgsPointXY(x + e * east, y + n / 111_300) for e, n in places_m))
    drawn = dock.review_tab.item.find
    assert (drawn.length_m, drawn.wingspan_m) == pytest.approx((42.4, 28.3), abs=2)


def test_edits_to_the_aircraft_layer_show_and_hold_for_a_new_run(dock, new_run):
    result = new_run()
    result.set_threshold(0.25)
    layer = result.aircraft
    layer.startEditing()
    layer.deleteFeature(1)
    layer.changeAttributeValue(2, layer.fields().indexOf("wingspan_m"), 64.0)
    layer.addFeature(QgsVectorLayerUtils.createFeature(layer, stand(7)))
    assert layer.commitChanges() and layer.featureCount() == len(SCORES)

    new_run()
    kept = [item.shown for item in dock.review_tab.review.items if item.word == "added"]
    assert [find.wingspan_m for find in kept] == [64, None]
    assert words(dock).count("rejected") == 1


def test_saving_takes_the_verdicts_along_and_later_ones_reach_both_ways(
    qtbot, dock, new_run, press, monkeypatch, tmp_path
):
    saved, path = new_run(), tmp_path / "kept.gpkg"
    press("ra")
    dock.tabs.setCurrentIndex(0)
    dock.detect_tab.result.slider.setValue(60)
    save_as(qtbot, dock.detect_tab, monkeypatch, path)
    assert stored(path) == ["accepted", "rejected"]
    assert saved.verdicts.source().startswith(str(path))
    assert next(saved.searched.getFeatures())["threshold"] == 0.6
    assert dock.detect_tab.result.count.text() == "4 aircraft"  # one is accepted, though unsure

    dock.tabs.setCurrentIndex(1)
    press("r")
    new_run()
    assert words(dock) == ["rejected", "accepted", "rejected", None, None]
    press("a")
    dock.follow(saved.aircraft)
    assert stored(path) == ["accepted", "accepted", "rejected", "rejected"]


@pytest.mark.parametrize(
    ("change", "expected"),
    [("verdict = 'accepted'", ["accepted"]), ("format = 2", "from a newer PlaneSight")],
)
def test_a_file_that_was_changed_elsewhere_is_never_overwritten(
    dock, project, new_run, press, tmp_path, change, expected
):
    path = tmp_path / "theirs.gpkg"
    result = new_run()
    press("r")
    result.write_draft(path)
    layer = QgsVectorLayer(f"{path}|layername=verdicts")
    name, value = change.split(" = ")
    layer.dataProvider().changeAttributeValues(
        {1: {layer.fields().indexOf(name): value.strip("'")}}
    )
    dock.follow(project.addMapLayer(QgsVectorLayer(f"{path}|layername=aircraft", "Theirs")))
    if dock.review_tab.review:
        assert stored(path) == words(dock)[:1] == expected
    else:
        assert expected in dock.detect_tab.result.error.text()


def test_a_verdict_that_cannot_be_saved_says_so_and_stays_on_the_find(
    dock, new_run, press, airfield
):
    new_run()
    logbook_path(str(airfield.path)).mkdir(parents=True)
    press("a")
    assert "the verdict was not saved" in dock.review_tab.error.text()
    assert set(words(dock)) == {None} and dock.review_tab.position == 0


def test_count_compare_and_report_open_on_the_latest_result_of_each_date(qtbot, dock, new_run):
    days = "2021-03-09", "2021-03-01", "2021-03-05", "2021-03-05"
    results = [new_run(acquired=day) for day in days]
    for result in results:
        result.set_threshold(0.6)
    # The dialogs turn ids into sources.
    assert len({result.aircraft.source() for result in results}) == len(days)
    last, first, _, middle = (result.aircraft.id() for result in results)
    dock.tabs.setCurrentIndex(0)
    for name, parameters in (
        ("countaircraft", {"INPUT": [first, middle, last]}),
        ("comparedates", {"BEFORE": first, "AFTER": middle}),
    ):
        with qtbot.waitSignal(dock.dialog_requested) as request:
            click(qtbot, dock.detect_tab.result.next_steps.buttons[name])
        assert request.args == [f"planesight:{name}", parameters]


def test_a_layers_time_dates_its_finds_which_keep_their_verdicts_and_follow_the_controller(
    qtbot, dock, tab, press
):
    def day(number):
        return QgsDateTimeRange(*(QDateTime(QDate(2021, 3, number), QTime(h, 0)) for h in (0, 23)))

    run_to_end(qtbot, tab.runner)
    dock.tabs.setCurrentIndex(1)
    press("r")
    dock.tabs.setCurrentIndex(0)
    temporal = tab.imagery.currentLayer().temporalProperties()
    temporal.setMode(temporal.TemporalMode.ModeFixedTemporalRange)
    temporal.setFixedTemporalRange(day(4))
    temporal.setIsActive(True)
    run_to_end(qtbot, tab.runner)
    layer = tab.result.current.aircraft
    assert tab.result.count.text() == f"{layer.featureCount() - 1} aircraft"

    context = QgsVectorLayerTemporalContext()
    context.setLayer(layer)
    filters = [layer.temporalProperties().createFilterString(context, day(n)) for n in (3, 4, 5)]
    shown = [len(list(layer.getFeatures(each))) for each in filters]
    assert shown == [0, layer.featureCount(), 0]
