import pyogrio
import pytest
import shapely
from planesight.backend.demo.airfield import write_airfield


@pytest.fixture(scope="session")
def airfield(tmp_path_factory):
    """The synthetic airfield's file, and its aircraft."""
    path = tmp_path_factory.mktemp("imagery") / "Zürich airfield.tif"
    return path, write_airfield(path)


@pytest.fixture
def assert_on_the_aircraft(airfield):
    def check(geopackage):
        _, _, wkb, _ = pyogrio.raw.read(geopackage, layer="aircraft")
        found = shapely.from_wkb(wkb)
        hits = sum(shapely.contains_xy(found, each.x, each.y).any() for each in airfield[1])
        assert 2 * hits / (len(found) + len(airfield[1])) >= 0.9

    return check
