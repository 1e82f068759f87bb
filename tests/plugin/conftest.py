"""Real QGIS in a throwaway profile, with the real backend. Run through `scripts/in-qgis`."""

import json
import os
import runpy
import shutil
import subprocess
import tempfile
from pathlib import Path

import pytest
from osgeo import gdal
from qgis.core import (
    QgsApplication,
    QgsCoordinateTransform,
    QgsProject,
    QgsRasterLayer,
    QgsSettings,
)
from qgis.gui import QgsMapCanvas
from qgis.PyQt import sip

ROOT = Path(__file__).resolve().parents[2]
runpy.run_path(str(ROOT / "backend" / "launch_worker.py"))["load_package"]()

from planesight.plugin.dock.dock import Dock  # noqa: E402
from planesight.plugin.processing.provider import Provider  # noqa: E402
from planesight.plugin.review.verdict_file import logbook_path  # noqa: E402
from planesight.plugin.worker_client import WORKER  # noqa: E402

from tests.plugin.helpers import PATIENCE_MS, UTM, Airfield, backend_command  # noqa: E402
from tests.plugin.map_server import MapServer  # noqa: E402

DRAW_AIRFIELD = """
import json, pathlib, sys
from planesight.backend.demo.airfield import write_airfield
drawn = write_airfield(pathlib.Path(sys.argv[1]))
print(json.dumps([(each.x, each.y, each.length_m) for each in drawn]))
"""


@pytest.fixture(scope="session")
def qapp(tmp_path_factory):
    home = tmp_path_factory.mktemp("home")
    os.environ.update(QGIS_CUSTOM_CONFIG_PATH=str(home), XDG_CONFIG_HOME=str(home))
    os.environ["XDG_DATA_HOME"] = str(home)
    QgsApplication.setApplicationName("PlaneSight tests")
    application = QgsApplication([], True, str(home))
    application.initQgis()
    provider = Provider()
    application.processingRegistry().addProvider(provider)
    yield application
    WORKER.stop()
    QgsCoordinateTransform.invalidateCache()  # or it is freed after PROJ has gone
    sip.transferto(application, None)  # QGIS crashes if it ends before the layers that tests hold


@pytest.fixture(autouse=True)
def project(qapp):
    yield QgsProject.instance()
    QgsProject.instance().clear()
    QgsSettings().remove("planesight")
    shutil.rmtree(logbook_path("").parent, ignore_errors=True)


@pytest.fixture(scope="session")
def airfield(qapp, tmp_path_factory):
    path = tmp_path_factory.mktemp("imagery") / "airfield.tif"
    drawn = subprocess.check_output(backend_command("-c", DRAW_AIRFIELD, path))
    return Airfield(path, json.loads(drawn))


@pytest.fixture(scope="session")
def airport(qapp, shared_data, tmp_path_factory):
    """A real one, put where the map server has ground, with its labels as what was drawn."""
    folder = shared_data / "aircraft" / "val"
    labels = json.loads((folder / "labels.json").read_text())
    image = next(each for each in labels["images"] if each["file_name"].startswith("airbus-a1"))
    corners = [500_000, 6_000_000, 500_000 + image["width"] / 2, 6_000_000 - image["height"] / 2]
    path = tmp_path_factory.mktemp("imagery") / "airport.tif"
    gdal.Translate(str(path), str(folder / image["file_name"]), outputSRS=UTM, outputBounds=corners)
    boxes = [each["bbox"] for each in labels["annotations"] if each["image_id"] == image["id"]]
    places = [(500_000 + x / 2 + w / 4, 6_000_000 - y / 2 - h / 4, w / 2) for x, y, w, h in boxes]
    return Airfield(path, places)


@pytest.fixture
def scratch(tmp_path, monkeypatch):
    """Where the plugin's temporary files go during a test."""
    WORKER.run("model_threshold", {"model": None})  # the worker's own folder outlives a job
    folder = tmp_path / "scratch"
    folder.mkdir()
    monkeypatch.setattr(tempfile, "tempdir", str(folder))
    return folder


@pytest.fixture
def server(airfield):
    with MapServer(airfield.path) as running:
        yield running


@pytest.fixture
def canvas(qtbot):
    canvas = QgsMapCanvas()
    canvas.resize(800, 500)
    canvas.show()
    qtbot.addWidget(canvas)
    return canvas


@pytest.fixture
def dock(qtbot, canvas):
    dock = Dock(canvas)
    qtbot.addWidget(dock, before_close_func=close_keeping_the_worker)
    dock.show()
    return dock


@pytest.fixture
def tab(qtbot, dock, canvas, project, airfield):
    """The Detect tab, with the airfield on the map and the worker warm."""
    layer = project.addMapLayer(QgsRasterLayer(str(airfield.path), "Airfield"))
    canvas.setDestinationCrs(layer.crs())
    canvas.setExtent(layer.extent())
    qtbot.waitUntil(lambda: dock.device.text().startswith("Runs on"), timeout=PATIENCE_MS)
    return dock.detect_tab


def close_keeping_the_worker(dock):
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(WORKER, "stop", lambda: None)  # so that the next test starts warm
        dock.shut_down()
