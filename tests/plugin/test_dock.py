import math
import os
import signal

import pytest
from planesight.plugin.dock.area_picker import Scope
from planesight.plugin.dock.run_button import time_left
from planesight.plugin.worker_client import WORKER
from qgis.core import (
    QgsApplication,
    QgsCoordinateReferenceSystem,
    QgsCoordinateTransform,
    QgsExpression,
    QgsExpressionContext,
    QgsFeature,
    QgsGeometry,
    QgsPointXY,
    QgsRasterLayer,
    QgsRectangle,
    QgsVectorLayer,
)
from qgis.gui import QgsMapToolPan
from qgis.PyQt.QtCore import QPoint, Qt
from qgis.PyQt.QtWidgets import QLabel, QMessageBox

from tests.plugin.helpers import (
    PATIENCE_MS,
    UTM,
    agreement,
    centres,
    click,
    run_to_end,
    save_as,
    wait_for_end,
)

WEST_HALF = QgsRectangle(499_600, 6_000_000, 500_000, 6_000_500)


def search(qtbot, tab):
    run_to_end(qtbot, tab.runner)
    assert tab.runner.error.text() == ""
    return tab.result.current


def start_long_search(qtbot, tab, project, airfield, folder):
    layer = project.addMapLayer(QgsRasterLayer(airfield.endless(folder), "Endless"), False)
    tab.follow(layer)
    click(qtbot, tab.runner.button)
    qtbot.waitUntil(lambda: "Looking" in tab.runner.status.text(), timeout=PATIENCE_MS)
    return layer


def inside(places, box):
    return [place for place in places if box.contains(QgsPointXY(*place))]


def test_a_click_puts_polygons_on_the_drawn_aircraft(qtbot, tab, airfield):
    found = centres(search(qtbot, tab).aircraft)
    assert agreement(found, [(x, y) for x, y, _ in airfield.drawn], within_m=5) >= 0.9
    assert agreement(found, airfield.found, within_m=0.01) == 1
    assert tab.result.count.text() == f"{len(found)} aircraft"
    assert tab.result.caption.text().startswith("Airfield · no date · 0.5 m a pixel")


def test_a_click_puts_polygons_on_the_labelled_aircraft_of_a_real_airport(
    qtbot, tab, project, airport
):
    tab.follow(project.addMapLayer(QgsRasterLayer(str(airport.path), "Airport")))
    labelled = [(x, y) for x, y, _ in airport.drawn]
    assert agreement(centres(search(qtbot, tab).aircraft), labelled, within_m=8) >= 0.93


def test_a_result_keeps_its_crs_once_the_search_has_gone_idle(qtbot, tab):
    QgsApplication.taskManager().threadPool().setExpiryTimeout(1)  # QGIS's own is 30 s
    QgsApplication.processingRegistry().providerById("planesight").refreshAlgorithms()
    QgsCoordinateReferenceSystem.invalidateCache()
    layer = search(qtbot, tab).aircraft
    qtbot.wait(200)
    assert "UTM zone 31N" in layer.crs().toWkt()


def test_the_slider_filters_without_the_backend(qtbot, tab):
    aircraft = search(qtbot, tab).aircraft
    WORKER.stop()
    tab.result.slider.setValue(tab.result.slider.minimum())
    scores = [feature["score"] for feature in aircraft.getFeatures()]
    assert min(scores) >= 0.2
    tab.result.slider.setValue(98)
    assert aircraft.featureCount() == sum(score >= 0.98 for score in scores) < len(scores)
    assert WORKER.process_id is None


def test_the_result_can_be_zoomed_to_and_opened_as_a_table(qtbot, dock, tab, canvas):
    aircraft = search(qtbot, tab).aircraft
    canvas.setExtent(QgsRectangle(0, 0, 9, 9))
    click(qtbot, tab.result.zoom_button)
    assert canvas.extent().contains(aircraft.extent()) and canvas.extent().width() < 2000
    with qtbot.waitSignal(dock.table_requested) as request:
        click(qtbot, tab.result.table_button)
    assert request.args == [aircraft]


def test_the_style_draws_the_nose_where_the_heading_points(qtbot, tab):
    aircraft = search(qtbot, tab).aircraft
    nose = QgsExpression(aircraft.renderer().symbol().symbolLayer(2).geometryExpression())
    context = QgsExpressionContext()
    turned = [feature for feature in aircraft.getFeatures() if feature["heading_deg"]]
    assert turned
    for feature in turned:
        context.setFeature(feature)
        wedge = nose.evaluate(context).centroid().asPoint()
        bearing_deg = feature.geometry().centroid().asPoint().azimuth(wedge)
        assert math.cos(math.radians(bearing_deg - feature["heading_deg"])) > 0.999
    turned[0]["heading_deg"] = None
    context.setFeature(turned[0])
    assert nose.evaluate(context) is None


def test_the_view_is_searched_in_whatever_crs_the_map_has(qtbot, tab, canvas, project, airfield):
    mercator = QgsCoordinateReferenceSystem("EPSG:3857")
    to_map = QgsCoordinateTransform(QgsCoordinateReferenceSystem(UTM), mercator, project)
    canvas.setDestinationCrs(mercator)
    canvas.setExtent(to_map.transformBoundingBox(WEST_HALF.buffered(-100)))
    click(qtbot, tab.area.buttons[Scope.VIEW])
    result = search(qtbot, tab)
    searched = to_map.transformBoundingBox(result.searched.extent())
    assert canvas.extent().buffered(3).contains(searched)
    assert searched.height() == pytest.approx(canvas.extent().height(), abs=3)
    assert result.aircraft.crs().authid() == UTM


def test_a_drawn_rectangle_is_searched_and_the_tool_comes_back(qtbot, tab, canvas):
    pan = QgsMapToolPan(canvas)
    canvas.setMapTool(pan)
    click(qtbot, tab.area.buttons[Scope.RECTANGLE])
    click(qtbot, tab.runner.button)
    assert "drag a rectangle" in tab.runner.error.text()

    qtbot.mousePress(canvas.viewport(), Qt.MouseButton.LeftButton, pos=QPoint(100, 100))
    qtbot.mouseRelease(canvas.viewport(), Qt.MouseButton.LeftButton, pos=QPoint(500, 400))
    assert canvas.mapTool() is pan
    to_map = canvas.getCoordinateTransform().toMapCoordinates
    drawn = QgsRectangle(to_map(100, 100), to_map(500, 400))
    searched = search(qtbot, tab).searched.extent()
    assert drawn.buffered(1).contains(searched) and searched.buffered(1).contains(drawn)


def test_only_the_selected_polygons_are_searched(qtbot, tab, project, airfield):
    aprons = project.addMapLayer(QgsVectorLayer(f"Polygon?crs={UTM}", "Aprons", "memory"))
    for box in (WEST_HALF, airfield.extent):
        feature = QgsFeature()
        feature.setGeometry(QgsGeometry.fromRect(box))
        aprons.dataProvider().addFeature(feature)
    click(qtbot, tab.area.buttons[Scope.POLYGONS])
    tab.area.selected_only.setChecked(True)
    run_to_end(qtbot, tab.runner)
    assert tab.runner.error.text() == "Aprons: there are no polygons to search in."

    aprons.selectByIds([1])
    found = centres(search(qtbot, tab).aircraft)
    assert found == inside(found, WEST_HALF)
    assert agreement(found, inside(airfield.found, WEST_HALF)) >= 0.9


def test_the_dock_follows_the_active_layer(qtbot, dock, tab, project, server):
    first = search(qtbot, tab).aircraft
    second = search(qtbot, tab).aircraft
    shown = [project.layerTreeRoot().findLayer(layer).isVisible() for layer in (first, second)]
    assert shown == [False, True]
    dock.follow(first)
    assert tab.result.current.aircraft is first

    tiles = project.addMapLayer(server.xyz_layer(), False)
    dock.follow(tiles)
    assert (tab.imagery.currentLayer(), tab.area.scope) == (tiles, Scope.VIEW)
    project.removeMapLayer(first)
    assert not tab.result.isVisible()


def test_saving_writes_what_is_showing_and_asks_before_replacing(qtbot, tab, monkeypatch, tmp_path):
    aircraft, path = search(qtbot, tab).aircraft, tmp_path / "found.gpkg"
    tab.result.slider.setValue(90)
    showing = centres(aircraft)
    save_as(qtbot, tab, monkeypatch, tmp_path / "found")
    assert sorted(centres(QgsVectorLayer(str(path)))) == sorted(showing)
    assert QgsVectorLayer(f"{path}|layername=searched").featureCount() == 1
    assert aircraft.source().startswith(str(path)) and tab.result.slider.minimum() == 90

    everything = centres(search(qtbot, tab).aircraft)
    answers = QMessageBox.StandardButton
    for answer, expected in ((answers.No, showing), (answers.Yes, everything)):
        monkeypatch.setattr(QMessageBox, "question", lambda *_, answer=answer: answer)
        save_as(qtbot, tab, monkeypatch, path)
        assert sorted(centres(QgsVectorLayer(str(path)))) == sorted(expected)


def test_cancel_stops_the_search_and_leaves_nothing(
    qtbot, tab, project, airfield, tmp_path, scratch
):
    start_long_search(qtbot, tab, project, airfield, tmp_path)
    click(qtbot, tab.runner.cancel_button)
    wait_for_end(qtbot, tab.runner)
    assert tab.result.current is None and tab.runner.error.text() == ""
    assert len(project.mapLayers()) == 2 and not list(scratch.iterdir())


def test_a_killed_worker_gives_a_plain_message_and_the_next_click_works(
    qtbot, tab, project, airfield, tmp_path, scratch
):
    earlier = search(qtbot, tab).aircraft
    endless = start_long_search(qtbot, tab, project, airfield, tmp_path)
    os.kill(WORKER.process_id, signal.SIGKILL)
    wait_for_end(qtbot, tab.runner)
    assert tab.runner.error.text().startswith("PlaneSight's backend stopped unexpectedly")
    assert not list(scratch.iterdir())

    project.removeMapLayer(endless)
    assert centres(search(qtbot, tab).aircraft) == centres(earlier)


def test_closing_the_project_stops_the_search(qtbot, tab, project, airfield, tmp_path):
    start_long_search(qtbot, tab, project, airfield, tmp_path)
    project.clear()
    wait_for_end(qtbot, tab.runner)
    assert "its layer left the project" in tab.notes.text()
    assert not project.mapLayers() and not tab.runner.button.isEnabled()


def test_shutting_down_mid_job_leaves_no_process(qtbot, dock, tab, project, airfield, tmp_path):
    start_long_search(qtbot, tab, project, airfield, tmp_path)
    process_id = WORKER.process_id
    dock.shut_down()
    with pytest.raises(ProcessLookupError):
        os.killpg(process_id, 0)
    assert WORKER.process_id is None


def test_a_wrong_model_file_is_refused(qtbot, dock, tab, tmp_path):
    model = tmp_path / "notes.safetensors"
    model.write_text("not a model")
    tab.options.model.setFilePath(str(model))
    run_to_end(qtbot, tab.runner)
    assert tab.runner.error.text() == f"{model}: not a PlaneSight detector model, or damaged."


def test_the_device_is_shown_with_why_it_is_not_the_gpu(dock, tab):
    detector = WORKER.run("warm_up", {"model": None, "device": "auto"})
    assert detector["device"] in dock.device.text()
    assert not detector["device"].startswith("CPU") or detector["why_not_gpu"] in dock.device.text()


def test_layer_names_stay_text(qtbot, dock, tab):
    tab.imagery.currentLayer().setName("<h1>Big</h1>")
    search(qtbot, tab)
    showing = [label for label in dock.findChildren(QLabel) if "<h1>" in label.text()]
    assert {label.textFormat() for label in showing} == {Qt.TextFormat.PlainText}


@pytest.mark.parametrize(
    ("now", "expected"),
    [((0.5, 10), ""), ((5, 0), ""), ((10, 25), "30 s left"), ((12, 10), "2 min left")],
)
def test_time_left_follows_the_pace(now, expected):
    assert time_left((0, 0), now) == expected
