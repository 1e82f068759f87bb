import json
import subprocess
import sys

import cv2
import numpy as np
import pytest
import shapely
from planesight.backend import detect
from planesight.backend.command import main

from tests.backend.rasters import CRS, WAYS, ground, moved, on_map, read_layer, write

BARE = np.full((64, 64, 3), 120, np.uint8)


@pytest.fixture
def planesight(monkeypatch, capfd, tmp_path):
    """Runs the command in this process, and returns its status, stdout and lines of stderr."""
    monkeypatch.chdir(tmp_path)

    def run(*arguments):
        monkeypatch.setattr(sys, "argv", ["planesight", *map(str, arguments)])
        capfd.readouterr()
        with pytest.raises(SystemExit) as end:
            main()
        out, err = capfd.readouterr()
        return end.value.code, out, err.splitlines()

    return run


def centres(path):
    layer = read_layer(path, "aircraft")
    return moved(shapely.get_coordinates(shapely.centroid(layer["geometry"])), layer["crs"], CRS)


def agreement(these, those, within_m):
    """The share of both sets of places that has a partner in the other."""
    near = np.linalg.norm(these[:, None] - those[None], axis=2) <= within_m
    return (near.any(axis=0).sum() + near.any(axis=1).sum()) / sum(near.shape)


@pytest.fixture(scope="module")
def airport(shared_data, tmp_path_factory):
    """A square of a real 0.5 m airport whose edges cut no aircraft, and its labels' centres."""
    folder, name, corner, side = (
        shared_data / "aircraft" / "val",
        "airbus-a5.jpg",
        (1120, 1536),
        1024,
    )
    coco = json.loads((folder / "labels.json").read_text())
    image = next(one["id"] for one in coco["images"] if one["file_name"] == name)
    boxes = np.array([one["bbox"] for one in coco["annotations"] if one["image_id"] == image])
    places = boxes[:, :2] + boxes[:, 2:] / 2 - corner
    picture = cv2.imread(str(folder / name), cv2.IMREAD_COLOR_RGB)[corner[1] :, corner[0] :]
    return picture[:side, :side], on_map(places[((places > 0) & (places < side)).all(axis=1)])


@pytest.fixture(scope="module")
def clean_centres(airport, tmp_path_factory):
    folder = tmp_path_factory.mktemp("clean")
    return centres(detect([write(folder / "clean.tif", airport[0])], folder / "clean.gpkg").out)


def test_the_finds_lie_on_the_labelled_aircraft(airport, clean_centres):
    assert len(airport[1]) == 10
    assert agreement(clean_centres, airport[1], within_m=8) >= 0.95


@pytest.mark.parametrize("way", WAYS)
def test_an_airport_gives_the_same_aircraft_however_it_is_saved(
    way, airport, clean_centres, planesight, tmp_path
):
    status, _, errors = planesight(
        "detect", WAYS[way](tmp_path / way, airport[0]), "--out", "a.gpkg"
    )
    assert (status, errors) == (0, [])
    assert agreement(centres("a.gpkg"), clean_centres, within_m=2) >= 0.97


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["gone.tif"], "gone.tif: no such file"),
        (["two\nlines\x1b[red].tif"], "two lines?[red].tif: no such file"),
        (["notes.tif"], "notes.tif: not a raster"),
        (["empty"], "empty: no rasters in this folder"),
        (["a.tif", "--bands", "red"], "--bands takes band numbers"),
        (["a.tif", "--bands", "4,3,2"], "a.tif: there is no band 4"),
        (["a.tif", "--threshold", "70"], "from 0 to 1"),
        (["a.tif", "--gsd", "0"], "above 0 m"),
        (["a.tif", "--gsd", "30"], "a.tif: too coarse"),
        (["a.tif", "--acquired", "4/3/21"], "YYYY-MM-DD"),
        (["a.tif", "--area", "notes.tif"], "notes.tif: not a vector layer"),
        (["a.tif", "--model", "notes.tif"], "notes.tif"),
    ],
)
def test_bad_input_gives_one_plain_line_and_no_output(arguments, cause, planesight, tmp_path):
    write(tmp_path / "a.tif", BARE)
    (tmp_path / "notes.tif").write_text("no picture")
    (tmp_path / "empty").mkdir()
    status, _, (line,) = planesight("detect", *arguments, "--out", "out.gpkg")
    assert status == 1 and cause in line
    assert not (tmp_path / "out.gpkg").exists()


def test_an_existing_output_is_never_overwritten_unasked(planesight, tmp_path):
    write(tmp_path / "a.tif", BARE)
    (tmp_path / "out.gpkg").write_text("a day's work")
    status, _, (line,) = planesight("detect", "a.tif", "--out", "out.gpkg")
    assert status == 1 and "out.gpkg: already exists" in line
    assert (tmp_path / "out.gpkg").read_text() == "a day's work"
    status, report, _ = planesight("detect", "a.tif", "--out", "out.gpkg", "--overwrite")
    assert status == 0 and report.startswith("0 aircraft written to out.gpkg")


def test_a_partial_failure_writes_the_rest_and_exits_non_zero(planesight, tmp_path):
    write(tmp_path / "a.tif", np.dstack([ground(64, 64).astype(np.uint16) * 8] * 2)[..., :4])
    status, report, (line,) = planesight("detect", "gone.tif", "a.tif", "--out", "out.gpkg")
    assert status == 1 and "gone.tif: no such file" in line
    assert "Device" in report and "3,2,1 were read as red, green and blue" in report
    assert len(read_layer("out.gpkg", "searched")["geometry"]) == 1


def test_doctor_names_the_device_or_the_fault(planesight):
    status, report, _ = planesight("doctor", "--device", "cpu")
    assert status == 0 and "CPU" in report and report.endswith("Ready to detect aircraft.\n")
    status, report, (line,) = planesight("doctor", "--model", "gone.safetensors")
    assert status == 1 and "gone.safetensors" in line and "Ready" not in report


def test_help_loads_no_heavy_library():
    script = "from planesight.backend.command import main; main()"
    command = [sys.executable, "-X", "importtime", "-c", script, "--help"]
    run = subprocess.run(command, capture_output=True, text=True, check=True)
    loaded = {line.rpartition("|")[2].strip() for line in run.stderr.splitlines()}
    assert "detect" in run.stdout and "typer" in loaded
    assert not loaded & {"numpy", "rasterio", "torch", "rich.console"}
