import subprocess
import sys

import numpy as np
import pytest
import torch
from PIL import Image
from planesight.backend.detection import swaths
from planesight.backend.detection.detector import load_detector
from planesight.backend.detection.torch_engine import TorchEngine
from planesight.backend.drawing.aircraft import random_aircraft
from planesight.backend.drawing.paint import Light, paint
from planesight.backend.models.manifest import SHIPPED_DETECTOR
from planesight.backend.models.views import BOX, LOGIT, View
from planesight.backend.protocol import Cancelled, PlaneSightError

from tests.backend.detection.canvas import ArrayCanvas


@pytest.fixture(scope="module")
def detector():
    return load_detector(device="cpu")


def apron(width, height, aircraft):
    """Concrete with drawn aircraft: rows of kind, x, y, size in pixels and heading."""
    rng = np.random.default_rng(5)
    picture = Image.fromarray(rng.normal(125, 2, (height, width, 3)).astype(np.uint8))
    for kind, x, y, size_px, heading_deg in aircraft:
        figure = random_aircraft(kind, rng)
        gsd_m = max(figure.length_m, figure.span_m) / size_px
        paint(picture, figure, (x, y), heading_deg, gsd_m, Light(), rng)
    return np.asarray(picture)


def found(detector, pixels, **options):
    finds = detector.find(ArrayCanvas(pixels), detector.threshold, **options)
    return finds[np.argsort(finds.boxes_px[:, 0])]


@pytest.mark.parametrize("exhaustive", [False, True])
def test_light_aircraft_and_the_largest_airliners_are_found_and_measured(detector, exhaustive):
    aircraft = [("light", 60, 80, 20, 30), ("turboprop", 160, 250, 56, 200)]
    aircraft.append(("airliner", 360, 170, 160, 290))
    poses = found(detector, apron(500, 340, aircraft), exhaustive=exhaustive).poses
    assert len(poses) == 3
    for (_, x, y, size_px, heading_deg), pose in zip(aircraft, poses, strict=True):
        assert pose[:2] == pytest.approx((x, y), abs=0.1 * size_px)
        assert max(pose[2:4]) == pytest.approx(size_px, rel=0.1)
        assert pose[4] == pytest.approx(heading_deg, abs=10)


def test_light_aircraft_parked_wing_to_wing_are_each_found(detector):
    row = [("light", 60 + 23 * slot, 60, 22, 0) for slot in range(8)]
    assert found(detector, apron(280, 120, row)).poses[:, 0] == pytest.approx(
        [x for _, x, *_ in row], abs=3
    )


@pytest.mark.parametrize("offset_px", [-45, 0, 30])
def test_an_aircraft_on_a_seam_comes_out_once_and_whole(detector, monkeypatch, offset_px):
    monkeypatch.setattr(swaths, "SWATH_PIXELS", 1)
    monkeypatch.setattr(swaths, "WIDEST_PX", 1024)
    seam = 768 + offset_px
    (pose,) = found(detector, apron(1100, 1100, [("airliner", seam, seam, 160, 45)])).poses
    assert (*pose[:2], max(pose[2:4])) == pytest.approx((seam, seam, 160), abs=12)


def test_moving_the_grid_keeps_the_count(detector, shared_data, monkeypatch):
    monkeypatch.setattr(swaths, "SWATH_PIXELS", 1)
    files = sorted(shared_data.glob("aircraft/val/airbus-*.jpg"))
    scenes = [np.asarray(Image.open(file)) for file in files]
    counts = [
        sum(len(found(detector, np.pad(each, ((down, 0), (right, 0), (0, 0))))) for each in scenes)
        for right, down in ((0, 0), (133, 261), (307, 77))
    ]
    assert min(counts) > 170
    assert counts[1:] == pytest.approx([counts[0]] * 2, rel=0.01)


@pytest.mark.parametrize("shape", [(1, 1), (3, 700), (64, 64)])
@pytest.mark.parametrize("value", [0, 128])
def test_tiny_and_blank_scenes_hold_nothing(detector, shape, value):
    assert len(found(detector, np.full((*shape, 3), value, np.uint8))) == 0


def test_cancelling_stops_the_sweep_and_the_next_one_works(detector):
    def cancel(share, activity):
        raise Cancelled("Stopped")

    pixels = apron(200, 200, [("airliner", 100, 100, 70, 0)])
    with pytest.raises(Cancelled):
        found(detector, pixels, progress=cancel)
    assert len(found(detector, pixels)) == 1


def test_the_exported_graph_answers_as_pytorch_does(detector):
    pixels = apron(200, 200, [("airliner", 100, 100, 70, 20)])
    window = np.asarray(View.of_box(np.array([65.0, 65, 135, 135])).cut(pixels))[None]
    exported = detector.engine.look(window)[0]
    exact = TorchEngine(SHIPPED_DETECTOR, "cpu", full_precision=True).look(window)[0]
    assert exported[LOGIT] == pytest.approx(exact[LOGIT], abs=0.4)
    assert exported[BOX] == pytest.approx(exact[BOX], abs=1)


def test_running_out_of_memory_shrinks_the_batch(monkeypatch):
    engine = TorchEngine(SHIPPED_DETECTOR, "cpu", full_precision=True)
    windows = np.random.default_rng(0).integers(0, 255, (7, 96, 96, 3), np.uint8)
    expected, look = engine.look(windows), engine.model.look

    def look_with_room_for_two(batch):
        if len(batch) > 2:
            raise torch.OutOfMemoryError
        return look(batch)

    monkeypatch.setattr(engine.model, "look", look_with_room_for_two)
    assert engine.look(windows) == pytest.approx(expected, abs=0.01)


def test_a_cached_model_runs_without_torch_or_telemetry(detector):
    script = """
import sys
from planesight.backend.detection.detector import load_detector
load_detector(device="cpu").warm_up()
print([name for name in sys.modules if name == "torch" or "telemetry" in name])
"""
    assert subprocess.check_output([sys.executable, "-c", script], text=True).strip() == "[]"


def test_an_unknown_device_is_named():
    with pytest.raises(PlaneSightError, match="'tpu'"):
        load_detector(device="tpu")


def test_the_gpu_benchmark_detects_with_only_torch_and_torchvision():
    script = """
import sys
absent = "cv2 openvino platformdirs pyogrio pyproj rasterio safetensors shapely"
sys.modules.update(dict.fromkeys(absent.split()))
from benchmarks.gpu import SHIPPED_DETECTOR, Detector, drawn_scene
print(len(Detector(SHIPPED_DETECTOR, "cpu", False).find(drawn_scene(1024), 0.5)))
"""
    said = subprocess.check_output([sys.executable, "-c", script], cwd=SHIPPED_DETECTOR.parents[2])
    assert int(said.split()[-1]) > 5
