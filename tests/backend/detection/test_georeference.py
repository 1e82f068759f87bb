import numpy as np
import pytest
import shapely
from planesight.backend import Area
from planesight.backend.detection.finds import Finds
from planesight.backend.detection.georeference import georeference, within_search
from rasterio import Affine

from tests.backend.rasters import CRS, WAYS, ground, moved, on_map, pixel_box, read_all, write


def finds_of(*poses):
    poses = np.array(poses, dtype=float).reshape(-1, 5)
    boxes = np.hstack([poses[:, :2] - 10, poses[:, :2] + 10])
    return Finds(np.full(len(poses), 0.9), boxes, poses)


@pytest.mark.parametrize(
    "way",
    ["striped.tif", "degrees.tif", "feet.tif", "web-mercator.tif", "polar.tif", "rotated.tif"]
    + ["skewed.tif", "south-up.tif", "gcps.tif", "rpcs.tif", "30-cm.tif"],
)
def test_size_is_in_ground_metres_and_heading_is_from_true_north(way, tmp_path):
    _, scene = read_all(WAYS[way](tmp_path / way, ground(128, 128)))
    centre, nose = on_map([64, 64]), 20 * np.array([np.sin(np.pi / 3), np.cos(np.pi / 3)])
    centre_px, nose_px = scene.from_map(moved([centre, centre + nose], CRS, scene.crs_wkt))
    right, down = nose_px - centre_px
    length_px = 2 * np.hypot(right, down)
    finds = finds_of(
        [*centre_px, length_px, 0.75 * length_px, np.degrees(np.arctan2(right, -down))]
    )

    aircraft = georeference(finds, scene, "oriented")

    assert aircraft.headings_deg == pytest.approx([60], abs=0.1)
    assert aircraft.lengths_m == pytest.approx([40], rel=0.002)
    assert aircraft.wingspans_m == pytest.approx([30], rel=0.01)
    corners = moved(shapely.get_coordinates(aircraft.geometries), scene.crs_wkt, CRS)
    assert corners[:2].mean(axis=0) == pytest.approx(centre + nose, abs=0.01)
    assert shapely.LinearRing(corners).is_ccw


def test_grid_north_is_not_taken_for_true_north(tmp_path):
    ((x, y),) = moved([(180, 60)], "EPSG:4326", CRS)
    _, scene = read_all(write(tmp_path / "a.tif", ground(64, 64), Affine(0.5, 0, x, 0, -0.5, y)))
    aircraft = georeference(finds_of([0, 0, 40, 30, 0]), scene, "point")
    assert aircraft.headings_deg == pytest.approx([3 * np.sin(np.radians(60))], abs=0.05)


def test_a_plain_picture_has_headings_but_lengths_only_with_a_pixel_size(tmp_path):
    path = write(tmp_path / "a.png", ground(64, 64), None, None, "PNG")
    finds = finds_of([30, 20, 40, 30, 90])
    aircraft = georeference(finds, read_all(path)[1], "box")
    assert aircraft.geometries[0].equals(shapely.box(20, -30, 40, -10))
    assert aircraft.headings_deg == [90] and np.isnan(aircraft.lengths_m).all()
    assert georeference(finds, read_all(path, gsd_m=0.8)[1], "box").lengths_m == [32]


def test_an_aircraft_too_small_to_measure_gets_its_upright_box(tmp_path):
    _, scene = read_all(write(tmp_path / "a.tif", ground(64, 64)))
    finds = Finds(np.array([0.9]), np.array([[10.0, 20, 18, 26]]), np.full((1, 5), np.nan))
    aircraft = georeference(finds, scene, "oriented")
    assert aircraft.geometries[0].equals(pixel_box(10, 20, 18, 26))
    assert np.isnan([aircraft.lengths_m, aircraft.wingspans_m, aircraft.headings_deg]).all()
    assert georeference(finds, scene, "point").geometries[0] == shapely.Point(on_map([14, 23]))


@pytest.mark.parametrize("way", ["striped.tif", "rpcs.tif"])
@pytest.mark.parametrize("geometry", ["oriented", "box", "point"])
def test_no_finds_give_no_aircraft(way, geometry, tmp_path):
    _, scene = read_all(WAYS[way](tmp_path / way, ground(64, 64)))
    assert len(georeference(within_search(finds_of(), scene), scene, geometry).geometries) == 0


def test_finds_outside_the_area_or_on_nodata_are_dropped(tmp_path):
    picture = ground()
    picture[200:] = 0
    _, scene = read_all(
        write(tmp_path / "a.tif", picture), area=Area(pixel_box(0, 0, 200, 384).wkt)
    )
    finds = finds_of([195, 50, 9, 9, 0], [205, 50, 9, 9, 0], [50, 300, 9, 9, 0], [-1, 9, 9, 9, 0])
    assert within_search(finds, scene).poses[:, 0].tolist() == [195, -1]
