import subprocess
import sys

import numpy as np
import pyogrio
import shapely
from PIL import Image
from planesight.backend.demo.airfield import draw_airfield
from planesight.backend.demo.picture import YELLOW

from tests.backend.labelled import drawn_airfield


def demo(*arguments):
    command = [sys.executable, "-m", "planesight.backend.demo", *arguments]
    return subprocess.run(command, capture_output=True, text=True)


def test_a_seed_always_draws_the_same_airfield():
    assert draw_airfield()[0].tobytes() == drawn_airfield()[0].tobytes()


def test_the_demo_finds_the_drawn_aircraft_and_outlines_them(tmp_path):
    assert "synthetic airfield" in demo("--out", tmp_path).stdout
    finds = shapely.from_wkb(pyogrio.raw.read(tmp_path / "synthetic-airfield-aircraft.gpkg", 0)[2])
    picture = Image.open(tmp_path / "synthetic-airfield-aircraft.png")
    drawn = drawn_airfield()[1]
    found = [each for each in drawn if shapely.contains_xy(finds, each.x, each.y).any()]
    assert min(len(found) / len(drawn), len(found) / len(finds)) >= 0.9
    for each in found:
        around = picture.crop(shapely.MultiPoint(each.outline_px).buffer(8).bounds)
        assert (np.asarray(around) == YELLOW[:3]).all(axis=2).any()


def test_the_demo_takes_a_picture_with_no_aircraft(tmp_path):
    drawn_airfield()[0].crop((1250, 830, 1600, 1000)).save(tmp_path / "wood.png")
    assert "found 0 aircraft" in demo(tmp_path / "wood.png", "--out", tmp_path).stdout
    assert Image.open(tmp_path / "wood-aircraft.png").size == (350, 170)


def test_a_missing_image_gets_one_line(tmp_path):
    done = demo(tmp_path / "absent.tif", "--out", tmp_path)
    assert (done.returncode, done.stderr) == (1, f"{tmp_path / 'absent.tif'}: no such file\n")
