import shutil
from pathlib import Path

import pytest
from osgeo import gdal
from planesight.backend.protocol import Cancelled, PlaneSightError
from planesight.plugin.dock.similar import on_map
from planesight.plugin.network import main_manager
from planesight.plugin.tasks import Feedback
from planesight.plugin.worker_client import WORKER, WorkerClient
from qgis.core import (
    QgsApplication,
    QgsCoordinateReferenceSystem,
    QgsCoordinateTransform,
    QgsFeature,
    QgsGeometry,
    QgsProcessingContext,
    QgsProject,
    QgsRasterLayer,
    QgsRectangle,
    QgsReferencedRectangle,
    QgsVectorLayer,
)
from qgis.PyQt.QtCore import QPoint, Qt
from qgis.PyQt.QtNetwork import QNetworkProxy
from qgis.PyQt.QtWidgets import QFileDialog

from tests.plugin.helpers import PATIENCE_MS, UTM, click, wait_for_end

PLACE = QgsRectangle(499_750, 6_000_064, 500_134, 6_000_320)
SPOT = QgsRectangle(499_878, 6_000_128, 500_006, 6_000_256)
LEFT = Qt.MouseButton.LeftButton


def run(name, **parameters):
    context, feedback = QgsProcessingContext(), Feedback()
    context.setProject(QgsProject.instance())
    algorithm = QgsApplication.processingRegistry().algorithmById(f"planesight:{name}")
    return algorithm.run(parameters, context, feedback)[0], "\n".join(feedback.errors)


def in_utm(box):
    return QgsReferencedRectangle(box, QgsCoordinateReferenceSystem(UTM))


@pytest.fixture(scope="module")
def dates(airfield, tmp_path_factory):
    """A gallery of one place on two dates, and the two rasters."""
    folder = tmp_path_factory.mktemp("dates")
    rasters = [str(folder / name) for name in ("<b>2020-01-02.tif", "2021-03-04.tif")]
    window = PLACE.xMinimum(), PLACE.yMaximum(), PLACE.xMaximum(), PLACE.yMinimum()
    for raster in rasters:
        gdal.Translate(raster, str(airfield.path), projWin=window)
    outputs, error = run("addtogallery", FOLDER=str(folder), GALLERY=str(folder / "gallery.gpkg"))
    assert (outputs.get("ADDED"), error) == (2, "")
    return Path(outputs["GALLERY"]), *rasters


@pytest.fixture
def similar(qtbot, dock, canvas, project, dates):
    """The Similar tab, with the first date on the map."""
    layer = project.addMapLayer(QgsRasterLayer(dates[1], "First"))
    canvas.setDestinationCrs(layer.crs())
    canvas.setExtent(PLACE)
    dock.resize(360, 900)
    tab = dock.similar_tab
    dock.tabs.setCurrentWidget(tab)
    return tab


def drag(qtbot, tab, canvas, box):
    if not tab.runner.button.isChecked():
        click(qtbot, tab.runner.button)
    corners = (box.xMinimum(), box.yMaximum()), (box.xMaximum(), box.yMinimum())
    to_screen = canvas.getCoordinateTransform().transform
    start, end = (QPoint(round(at.x()), round(at.y())) for at in (to_screen(*c) for c in corners))
    qtbot.mousePress(canvas.viewport(), LEFT, pos=start)
    qtbot.mouseRelease(canvas.viewport(), LEFT, pos=end)
    wait_for_end(qtbot, tab.runner)


def click_hit(qtbot, tab, row):
    hits = tab.results.list
    qtbot.mouseClick(hits.viewport(), LEFT, pos=hits.visualItemRect(hits.item(row)).center())
    return hits.current_hit


def test_a_drag_finds_the_other_date_and_a_click_goes_there(qtbot, similar, canvas, project, dates):
    similar.gallery.use(dates[0])
    drag(qtbot, similar, canvas, SPOT)
    assert not similar.runner.error.text()
    (layer,) = project.mapLayersByName("Similar places")
    assert layer.featureCount() == similar.results.list.count() > 2 and layer.labelsEnabled()

    canvas.setExtent(QgsRectangle(0, 0, 10, 10))
    hit = click_hit(qtbot, similar, 0)
    assert hit["source"] == dates[2] and canvas.center().distance(SPOT.center()) < 1
    click(qtbot, similar.results.load_button)
    assert on_map.imagery_at(in_utm(SPOT)).source() == dates[2]
    assert not similar.results.load_button.isEnabled()

    click(qtbot, similar.results.less_button)
    wait_for_end(qtbot, similar.runner)
    assert hit["tile"] not in [each["tile"] for each in similar.results.list.hits]
    click(qtbot, similar.results.reset_button)
    wait_for_end(qtbot, similar.runner)
    assert similar.results.list.hits[0]["tile"] == hit["tile"]
    assert len(project.mapLayersByName("Similar places")) == 1
    similar.leave_canvas()
    assert canvas.mapTool() is None


def test_a_selected_point_or_a_file_is_a_query(
    qtbot, similar, project, dates, tmp_path, monkeypatch
):
    similar.gallery.use(dates[0])
    click(qtbot, similar.feature_button)
    assert similar.runner.error.text() == "Select a feature on the map first."
    points, point = QgsVectorLayer(f"Point?crs={UTM}", "Points", "memory"), QgsFeature()
    point.setGeometry(QgsGeometry.fromPointXY(SPOT.center()))
    points.dataProvider().addFeatures([point])
    project.addMapLayer(points).selectAll()
    picture = str(tmp_path / "picture.png")
    gdal.Translate(picture, dates[1], srcWin=(256, 128, 256, 256))
    monkeypatch.setattr(QFileDialog, "getOpenFileName", lambda *_: (picture, ""))
    for button, name in ((similar.feature_button, "First"), (similar.picture_button, "picture")):
        click(qtbot, button)
        wait_for_end(qtbot, similar.runner)
        assert similar.results.caption.text().startswith(name)
        assert QgsGeometry.fromWkt(similar.results.list.hits[0]["wkt"]).boundingBox() == SPOT


def test_from_no_gallery_to_a_filled_one(qtbot, similar, canvas, tmp_path, monkeypatch):
    drag(qtbot, similar, canvas, SPOT)
    assert "gallery first" in similar.runner.error.text()
    box = similar.gallery
    monkeypatch.setattr(QFileDialog, "getSaveFileName", lambda *_, **__: (f"{tmp_path}/new", ""))
    box.menu.actions()[0].trigger()
    qtbot.waitUntil((tmp_path / "new.gpkg").exists, timeout=PATIENCE_MS)
    drag(qtbot, similar, canvas, SPOT)
    assert "the gallery is empty" in similar.runner.error.text()
    box.add_menu.aboutToShow.emit()
    box.add_menu.actions()[-1].trigger()
    wait_for_end(qtbot, box.jobs.runner)
    qtbot.waitUntil(lambda: box.summary.text() == "18 tiles from 1 raster", timeout=PATIENCE_MS)
    box.menu.actions()[3].trigger()
    (tiles,) = QgsProject.instance().mapLayersByName("Tiles of new")
    assert (tiles.featureCount(), tiles.crs().authid()) == (18, "EPSG:4326")
    box.menu.actions()[4].trigger()
    wait_for_end(qtbot, box.jobs.runner)
    assert box.jobs.notes.text() == "Files read again: 0"
    drag(qtbot, similar, canvas, SPOT.buffered(70))
    assert (
        similar.results.title.text() == "No similar places" and "own spot" in similar.notes.text()
    )
    drag(qtbot, similar, canvas, QgsRectangle(499_740, 6_000_100, 499_748, 6_000_200))
    assert similar.runner.error.text() == "The map shows no imagery there."


def test_a_search_answers_during_an_add(dates, airfield, tmp_path):
    gallery, answers = Path(shutil.copy(dates[0], tmp_path)), []
    out = str(tmp_path / "hits.csv")

    def search_midway(share, activity):
        if activity.startswith("Describing") and not answers:
            parameters = {"GALLERY": str(gallery), "INPUT": str(airfield.path), "OUTPUT": out}
            answers.append(run("findsimilar", **parameters, EXTENT=in_utm(SPOT), TOP=2))

    arguments = {"gallery": gallery, "sources": [airfield.endless(tmp_path)]}
    with pytest.raises(Cancelled):
        WORKER.run("add_to_gallery", arguments, search_midway, lambda: bool(answers))
    assert answers == [({"OUTPUT": out, "COUNT": 2}, "")]


def test_a_web_layer_keeps_thumbnails_and_no_password(server, project, dates, tmp_path):
    address = server.url.replace("//", "//ann:hush@") + "/{z}/{x}/{y}?key=hush"
    layer, gallery = project.addMapLayer(server.xyz_layer(address)), tmp_path / "web.gpkg"
    (tmp_path / "bad.tif").write_text("no picture")
    inputs = [layer.id(), str(tmp_path / "bad.tif")]
    _, error = run("addtogallery", INPUT=inputs, EXTENT=in_utm(PLACE), GALLERY=str(gallery))
    assert "bad.tif: not a raster" in error and "The rest is in the gallery" in error
    assert b"hush" not in gallery.read_bytes()

    def search(imagery):
        parameters = {"GALLERY": str(gallery), "EXTENT": in_utm(SPOT), "PREVIEWS": True}
        outputs, error = run("findsimilar", INPUT=imagery, OUTPUT="TEMPORARY_OUTPUT", **parameters)
        assert not error
        return outputs["SUMMARY"]["previews"]

    def is_at_the_spot(hit):
        shape, crs = on_map.footprint(hit)
        shape.transform(QgsCoordinateTransform(crs, in_utm(SPOT).crs(), project))
        return shape.contains(QgsGeometry.fromPointXY(SPOT.center()))

    best = search(dates[1])[0]
    assert is_at_the_spot(best) and best["thumbnail"] and on_map.layer_of(best) is layer
    assert not any(map(is_at_the_spot, search(layer.id())))


def test_the_download_is_announced_uses_the_proxy_and_has_an_offline_route(
    server, dates, tmp_path, monkeypatch
):
    shutil.copy(WORKER.run("fetch_base", {"folder": None}), tmp_path / "model.safetensors")
    asked, told, worker = [], [], WorkerClient()

    def refuse(request):
        asked.append(request.path)
        request.send_error(403)

    # The server stands in for both the proxy and the hub. Only a proxy is sent a whole address.
    monkeypatch.setattr(server.RequestHandlerClass, "do_HEAD", refuse, raising=False)
    monkeypatch.setenv("HF_ENDPOINT", server.url)
    monkeypatch.delenv("HF_HUB_OFFLINE", raising=False)
    for name in ("HF_HUB_CACHE", "PLANESIGHT_CACHE"):
        monkeypatch.setenv(name, str(tmp_path / "empty"))
    proxy = QNetworkProxy(QNetworkProxy.ProxyType.HttpProxy, "127.0.0.1", server.server_port)
    main_manager().setFallbackProxyAndExcludes(proxy, [], [])
    overview = {"gallery": dates[0], "create": False}
    try:
        assert "102 MB" in worker.run("gallery_overview", overview)["download"]
        with pytest.raises(PlaneSightError, match="cannot be downloaded"):
            worker.run("warm_up_search", {"gallery": dates[0]}, lambda _, what: told.append(what))
        assert told[-1].startswith("Downloading") and asked[0].startswith(server.url)
        worker.run("fetch_base", {"folder": tmp_path})
        assert worker.run("gallery_overview", overview)["download"] is None
    finally:
        worker.stop()
        main_manager().setFallbackProxyAndExcludes(QNetworkProxy(), [], [])
