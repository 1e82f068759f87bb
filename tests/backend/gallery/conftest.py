import cv2
import pytest
from planesight.backend import add_to_gallery
from planesight.backend.demo.airfield import write_airfield

from tests.backend.gallery.helpers import save
from tests.backend.rasters import read_all, write


@pytest.fixture(scope="session")
def airfield(tmp_path_factory):
    """The synthetic airfield's pixels, 1000 x 1600."""
    path = tmp_path_factory.mktemp("airfield") / "airfield.tif"
    write_airfield(path)
    return read_all(path)[0]


@pytest.fixture
def pictures(airfield, tmp_path):
    """A folder of two class folders, each with three small pictures."""
    for name, top in (("apron", 500), ("runway", 60)):
        for number in range(3):
            part = airfield[top : top + 256, 300 + 300 * number :][:, :256]
            save(tmp_path / "home" / "pictures" / name / f"{number}.png", part)
    return tmp_path / "home" / "pictures"


@pytest.fixture
def gallery(pictures):
    add_to_gallery(pictures.parent / "gallery.gpkg", [pictures])
    return pictures.parent / "gallery.gpkg"


@pytest.fixture(scope="session")
def two_dates(airfield, tmp_path_factory):
    """A gallery of one place on two dates, and the two rasters. Tests must leave it as it is."""
    folder, place = tmp_path_factory.mktemp("dates"), airfield[360:872, 300:1068]
    later = cv2.convertScaleAbs(place, alpha=0.95, beta=8)
    rasters = write(folder / "2020-01-02.tif", place), write(folder / "2021-03-04.tif", later)
    add_to_gallery(folder / "gallery.gpkg", rasters)
    return folder / "gallery.gpkg", *rasters
