import cv2
import numpy as np
import pytest
import rasterio
import shapely
from hypothesis import given, settings
from hypothesis import strategies as st
from planesight.backend import PlaneSightError, Source
from planesight.backend.imagery.scene import open_scene
from rasterio import Affine

from tests.backend import rasters
from tests.backend.rasters import CRS, NORTH, WAYS, WEST, ground, moved, on_map, read_all, write


@pytest.mark.parametrize("way", WAYS)
def test_every_way_of_saving_shows_the_same_ground_in_the_same_place(way, tmp_path):
    clean = ground()
    picture, scene = read_all(WAYS[way](tmp_path / way, clean))

    places = np.random.default_rng(0).integers(8, 376, (500, 2))
    seen_px = scene.from_map(moved(on_map(places + 0.5), CRS, scene.crs_wkt)).astype(np.float32)
    seen = cv2.remap(picture, (seen_px - 0.5)[None], None, cv2.INTER_LINEAR)[0]
    if way == "grey.tif":
        clean = np.dstack([cv2.cvtColor(clean, cv2.COLOR_RGB2GRAY)] * 3)
    expected = clean[places[:, 1], places[:, 0]]
    for band in range(3):  # Half a pixel's shift would bring this down to 0.993.
        floor = 0.95 if way == "palette.tif" else 0.995
        assert np.corrcoef(seen[:, band], expected[:, band])[0, 1] > floor
    assert abs(seen.mean() - expected.mean()) < 25

    steps = moved(scene.to_map(np.array([[50.0, 50], [51, 50], [50, 51]])), scene.crs_wkt, CRS)
    right, down = steps[1:] - steps[0]
    assert scene.gsd_m == pytest.approx(1.0 if way == "1-m.tif" else 0.5, rel=0.1)
    assert np.hypot(*right) == pytest.approx(scene.gsd_m, rel=0.01)
    assert down == pytest.approx([right[1], -right[0]], abs=0.01)  # square, and not mirrored

    footprint = shapely.transform(scene.searched_on_map(), lambda xy: moved(xy, scene.crs_wkt, CRS))
    truth = rasters.pixel_box(0, 0, 384, 384)
    assert (footprint ^ truth).area < 0.05 * truth.area


@pytest.mark.parametrize("profile", [{}, rasters.TILED, {"compress": "lzw", "blockysize": 700}])
def test_display_ready_imagery_is_given_unchanged(profile, tmp_path):
    clean = ground(700, 1300)
    assert np.array_equal(read_all(write(tmp_path / "a.tif", clean, **profile))[0], clean)


@pytest.mark.parametrize(
    "profile",
    [
        rasters.JPEG,
        rasters.JPEG | rasters.TILED,
        {"compress": "jpeg", "photometric": "rgb"} | rasters.TILED,
        {"compress": "jpeg", "interleave": "band"},
    ],
)
def test_jpeg_blocks_decode_as_gdal_decodes_them(profile, tmp_path):
    path = write(tmp_path / "a.tif", ground(300, 1100), **profile)
    with rasterio.open(path) as dataset:
        expected = dataset.read().transpose(1, 2, 0)[37:, 201:1070]
    picture = np.empty_like(expected, order="C")
    with open_scene(path) as scene:
        scene.read(201, 37, picture)
    assert np.abs(picture.astype(int) - expected).mean() < 1


@pytest.mark.parametrize(
    "way", ["striped.tif", "12-cm.tif", "skewed.tif", "south-up.tif", "nan.tif"]
)
def test_windows_join_without_seams(way, tmp_path):
    path = WAYS[way](tmp_path / way, ground(200, 260))
    whole, _ = read_all(path)
    joined = np.zeros_like(whole)
    with open_scene(path) as scene:
        for rows in (slice(0, 77), slice(77, None)):
            for cols in (slice(0, 131), slice(131, None)):
                scene.read(cols.start, rows.start, joined[rows, cols])
    assert np.abs(joined.astype(int) - whole).max() <= 1


def test_a_five_centimetre_mosaic_is_averaged_not_aliased(tmp_path):
    stripes = np.tile(np.array([60, 200], np.uint8), (400, 200))
    picture, scene = read_all(
        write(tmp_path / "a.tif", stripes, Affine(0.05, 0, WEST, 0, -0.05, NORTH))
    )
    assert (scene.width, scene.height, scene.gsd_m) == (40, 40, 0.5)
    assert (picture == 130).all()


def test_overviews_are_read_when_shrinking(tmp_path):
    fine = Affine(0.125, 0, WEST, 0, -0.125, NORTH)
    path = write(tmp_path / "a.tif", np.full((512, 512), 200, np.uint8), fine)
    with rasterio.open(path, "r+") as dataset:
        dataset.build_overviews([2, 4, 8])
    with rasterio.open(path, "r+") as dataset:
        dataset.write(np.full((1, 512, 512), 100, np.uint8))
    picture, scene = read_all(path)
    assert scene.plan.level.width == 128
    assert (picture == 200).all()


def test_a_mask_that_the_overviews_lack_is_still_honoured(tmp_path):
    def mask_after_overviews(dataset):
        dataset.build_overviews([2, 4])
        dataset.write_mask(np.tile(np.arange(1024) >= 512, (1001, 1)))

    fine = Affine(0.125, 0, WEST, 0, -0.125, NORTH)
    _, scene = read_all(
        write(tmp_path / "a.tif", ground(1001, 1024), fine, then=mask_after_overviews)
    )
    assert scene.searched().bounds == pytest.approx((512, 0, 1024, 1001))


def test_a_fine_geopackage_without_overviews_is_not_read_from_its_empty_levels(tmp_path):
    fine = Affine(0.1, 0, WEST, 0, -0.1, NORTH)
    path = write(tmp_path / "a.gpkg", np.full((1100, 1100, 3), 150, np.uint8), fine, driver="GPKG")
    assert np.median(read_all(path)[0]) == 150


@settings(max_examples=25, deadline=None, derandomize=True, database=None)
@given(
    across=st.floats(0.05, 2),
    down=st.floats(0.05, 2),
    lean=st.floats(-0.3, 0.3),
    turn=st.floats(0, 2 * np.pi),
    mirror=st.sampled_from([-1, 1]),
    crs=st.sampled_from([CRS, None]),
)
def test_pixels_and_map_round_trip(tmp_path_factory, across, down, lean, turn, mirror, crs):
    rotation = np.array([[np.cos(turn), -np.sin(turn)], [np.sin(turn), np.cos(turn)]])
    steps = rotation @ [[across, lean * down], [0, mirror * down]]
    transform = Affine(*steps[0], WEST, *steps[1], NORTH)
    path = write(tmp_path_factory.getbasetemp() / "turned.tif", ground(40, 60), transform, crs)
    native = np.array([[0.0, 0], [60, 0], [60, 40], [0, 40], [12.3, 4.5]])
    with open_scene(path) as scene:
        working = scene.from_native(native)
        assert scene.to_map(working) == pytest.approx(native @ steps.T + (WEST, NORTH), abs=1e-6)
        assert scene.from_map(scene.to_map(working)) == pytest.approx(working, abs=1e-6)
        assert (working > -1e-6).all() and (
            working < (scene.width + 1e-6, scene.height + 1e-6)
        ).all()
        right, below = np.diff(scene.to_map(np.array([[1.0, 0], [0, 0], [0, 1]])), axis=0)
        assert np.linalg.det([-right, below]) < 0


def test_a_plain_picture_lies_where_qgis_draws_it(tmp_path):
    clean = ground(100, 200)
    picture, scene = read_all(write(tmp_path / "a.png", clean, None, None, "PNG"))
    assert np.array_equal(picture, clean)
    assert (scene.gsd_m, scene.crs_wkt) == (None, None)
    assert scene.to_map(np.array([[30.0, 20]])).tolist() == [[30, -20]]


def test_a_stated_pixel_size_sets_the_scale_but_not_the_coordinates(tmp_path):
    _, scene = read_all(write(tmp_path / "a.png", ground(100, 200), None, None, "PNG"), gsd_m=0.25)
    assert (scene.width, scene.height, scene.gsd_m) == (100, 50, 0.5)
    assert scene.to_map(np.array([[30.0, 20]])).tolist() == [[60, -40]]


@pytest.mark.parametrize(
    "transform", [Affine(0.1, 0, WEST, 0, -0.1, NORTH), Affine(1.8e-6, 0, 10, 0, -0.9e-6, 60)]
)
def test_a_world_file_without_a_crs_still_gives_the_scale(transform, tmp_path):
    _, scene = read_all(write(tmp_path / "a.tif", ground(200, 200), transform, None))
    assert (scene.width, scene.height) == (40, 40)
    assert not scene.plan.placement.is_measured


def test_a_local_grid_is_measured_in_its_own_units(tmp_path):
    site = 'LOCAL_CS["site",UNIT["foot",0.3048],AXIS["X",EAST],AXIS["Y",NORTH]]'
    _, scene = read_all(write(tmp_path / "a.tif", ground(50, 50), Affine(2, 0, 9, 0, -2, 9), site))
    assert scene.gsd_m == pytest.approx(0.6096)


def test_the_users_crs_and_nodata_replace_the_files(tmp_path):
    clean = ground()
    clean[:, :128] = 99
    path = write(tmp_path / "a.tif", clean, crs="EPSG:4326")
    with pytest.raises(PlaneSightError, match="no place on Earth.*is the CRS right"):
        read_all(path)
    picture, scene = read_all(Source(path, crs_wkt=CRS, nodata=99))
    assert scene.searched_on_map().equals(rasters.pixel_box(128, 0, 384, 384))
    assert not picture[:, :128].any()


def test_a_white_aircraft_survives_a_nodata_value_of_255(tmp_path):
    clean = ground()
    clean[200:216, 150:280] = 255
    clean[:, :80] = 255
    picture, scene = read_all(write(tmp_path / "a.tif", clean, nodata=255))
    assert np.array_equal(picture[:, 80:], clean[:, 80:])
    assert not picture[:, :80].any()
    assert scene.searched().equals(shapely.box(80, 0, 384, 384))


@pytest.mark.parametrize(
    ("dtype", "fill", "profile"),
    [
        (np.uint16, 65535, {"nodata": 65535}),
        (np.float32, 3.4e38, {}),
        (np.uint8, 255, {"then": lambda new: new.update_tags(NODATA_VALUES="255 255 255")}),
    ],
)
def test_a_bright_collar_round_screen_ready_values_is_not_searched(dtype, fill, profile, tmp_path):
    values = ground().astype(dtype)
    values[:, :128] = fill
    picture, scene = read_all(write(tmp_path / "a.tif", values, **profile))
    assert np.array_equal(picture[:, 128:], ground()[:, 128:])
    assert scene.searched().equals(shapely.box(128, 0, 384, 384))


def test_a_black_collar_in_a_palette_is_not_searched(tmp_path):
    greys = {value: (value,) * 3 for value in range(256)}
    values = ground()[..., 0]
    values[:, :128] = 0
    path = write(tmp_path / "a.tif", values, then=lambda new: new.write_colormap(1, greys))
    assert read_all(path)[1].searched().equals(shapely.box(128, 0, 384, 384))


def test_only_what_was_read_counts_as_searched(tmp_path):
    with open_scene(write(tmp_path / "a.tif", ground())) as scene:
        scene.read(0, 0, np.empty((100, 384, 3), np.uint8))
    assert scene.searched().equals(shapely.box(0, 0, 384, 100))
