import numpy as np
import pyogrio
import pytest
import shapely
from planesight.backend import Area, PlaneSightError, Source
from planesight.backend.imagery.area import read_area
from planesight.backend.imagery.plan import plan_scenes
from rasterio import Affine

from tests.backend.rasters import CRS, WAYS, ground, moved, pixel_box, read_all, write


def area_in(crs, shape):
    return Area(shapely.transform(shape, lambda points: moved(points, CRS, crs)).wkt, crs)


@pytest.mark.parametrize("crs", [CRS, "EPSG:4326", "EPSG:3857", "EPSG:32601"])
@pytest.mark.parametrize("way", ["striped.tif", "degrees.tif", "gcps.tif", "rpcs.tif"])
def test_an_area_in_any_crs_is_what_gets_searched(way, crs, tmp_path):
    wanted = pixel_box(50, 60, 200, 300)
    _, scene = read_all(WAYS[way](tmp_path / way, ground()), area=area_in(crs, wanted))
    searched = shapely.transform(scene.searched_on_map(), lambda xy: moved(xy, scene.crs_wkt, CRS))
    assert (searched ^ wanted).area < 0.001 * wanted.area


def test_the_grid_is_cropped_to_the_area_and_a_margin(tmp_path):
    clean = ground(900, 900)
    path = write(tmp_path / "a.tif", clean)
    picture, _ = read_all(path, area=Area(pixel_box(400, 300, 500, 350).wkt))
    assert np.array_equal(picture, clean[300 - 192 : 350 + 192, 400 - 192 : 500 + 192])


@pytest.mark.parametrize(
    "world",
    [
        Area(shapely.box(-180, -90, 180, 90).wkt, "EPSG:4326"),
        Area(shapely.box(-20037508, -2e7, 20037508, 2e7).wkt, "EPSG:3857"),
    ],
)
def test_the_whole_world_covers_a_raster_in_one_zone(world, tmp_path):
    _, scene = read_all(write(tmp_path / "a.tif", ground(64, 64)), area=world)
    assert scene.searched().area == pytest.approx(64 * 64)


def test_an_area_may_cross_the_antimeridian(tmp_path):
    path = write(tmp_path / "a.tif", ground(), Affine(5e-6, 0, 179.999, 0, -5e-6, -16), "EPSG:4326")
    halves = shapely.box(179.9995, -17, 180, -15) | shapely.box(-180, -17, -179.9995, -15)
    _, scene = read_all(path, area=Area(halves.wkt, "EPSG:4326"))
    assert scene.searched().bounds == pytest.approx((100, 0, 300, 384), abs=0.01)
    assert scene.searched().area == pytest.approx(200 * 384)


def test_far_apart_polygons_become_scenes_of_their_own(tmp_path):
    path = write(tmp_path / "a.tif", ground(64, 3000))
    parts = [pixel_box(left, 0, left + 50, 50) for left in (0, 100, 2900)]
    plans = plan_scenes(Source(path), area=Area(shapely.union_all(parts).wkt))
    assert sorted(plan.region.area for plan in plans) == [2500, 5000]


@pytest.mark.parametrize(
    ("area", "cause"),
    [
        (Area(shapely.box(10, 10, 11, 11).wkt, "EPSG:4326"), "a.tif: the area .* lies outside"),
        (Area("POLYGON ((0 0, inf 0, inf inf, 0 0))"), "no finite extent"),
        (Area("POLYGON ((0"), "can't be read"),
    ],
)
def test_a_useless_area_is_named(area, cause, tmp_path):
    with pytest.raises(PlaneSightError, match=cause):
        read_all(write(tmp_path / "a.tif", ground(32, 32)), area=area)


def write_shapes(path, layer, *shapes):
    kind = shapes[0].geom_type
    pyogrio.raw.write(
        str(path), shapely.to_wkb(shapes), [], [], layer=layer, geometry_type=kind, crs=CRS
    )


def test_an_area_file_may_hold_overlaps_bow_ties_and_other_layers(tmp_path):
    path = tmp_path / "areas.gpkg"
    write_shapes(path, "masts", shapely.Point(0, 0))
    with pytest.raises(PlaneSightError, match="holds no polygons"):
        read_area(path)

    bow_tie = shapely.Polygon([(10, 0), (12, 2), (12, 0), (10, 2)])
    write_shapes(path, "aprons", shapely.box(0, 0, 2, 2), shapely.box(1, 0, 3, 2), bow_tie)
    assert shapely.from_wkt(read_area(path).wkt).area == 8

    write_shapes(path, "fields", shapely.box(0, 0, 1, 1))
    with pytest.raises(PlaneSightError, match=r"several polygon layers \(aprons, fields\)"):
        read_area(path)
    assert shapely.from_wkt(read_area(f"{path}|layername=fields").wkt).area == 1
