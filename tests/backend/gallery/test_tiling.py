import numpy as np
import pytest
import shapely
from hypothesis import given, settings
from hypothesis import strategies as st
from planesight.backend import Area, PlaneSightError, Source
from planesight.backend.retrieval.framing import plan_query, plan_tiles
from planesight.backend.retrieval.pictures import squares_of
from planesight.backend.retrieval.tiling import Tiling, fitting_shapes
from rasterio import Affine

from tests.backend.rasters import NORTH, WEST, ground, pixel_box, write

sides = st.integers(1, 2500)


@settings(derandomize=True, max_examples=40, deadline=None)
@given(sides, sides)
def test_each_size_of_tile_covers_every_pixel_and_no_tile_comes_twice(width, height):
    shapes = fitting_shapes(width, height, [256, 512, 1024])
    tiling = Tiling(width, height, tuple(shapes), block=(700, 900))
    pieces = [tiling.boxes(piece) for piece in range(tiling.pieces)]
    boxes = np.concatenate(pieces)
    assert all(map(len, pieces)) and len(np.unique(boxes, axis=0)) == len(boxes)
    for shape in shapes:
        alike = boxes[(boxes[:, 2:] - boxes[:, :2] == shape).all(axis=1)]
        assert shapely.union_all(shapely.box(*alike.T)).equals(shapely.box(0, 0, width, height))


@settings(derandomize=True, max_examples=40, deadline=None)
@given(sides, st.integers(1, 300))
def test_a_picture_of_any_shape_becomes_a_few_squares(width, height):
    squares = squares_of(np.zeros((height, width, 3), np.uint8), 32)
    assert 1 <= len(squares) <= 4 and {square.shape for square in squares} == {(32, 32, 3)}


@pytest.mark.parametrize(
    ("gsd_m", "sizes_m"),
    [(0.2, [64, 128]), (0.5, [128, 256, 512]), (1, [128, 256, 512]), (10, [2048, 4096, 8192])],
)
def test_tiles_have_ground_sizes_that_suit_the_pixels(tmp_path, gsd_m, sizes_m):
    transform = Affine(gsd_m, 0, WEST, 0, -gsd_m, NORTH)
    raster = write(tmp_path / "a.tif", np.zeros((900, 2000), np.uint8), transform)
    plan, tiling = plan_tiles(Source(raster), None, None)
    found_m = [max(shape) * plan.scale.working_gsd_m for shape in tiling.shapes]
    assert found_m == pytest.approx(sizes_m, rel=0.01)


def test_a_speck_of_a_query_gets_surroundings_within_the_raster(tmp_path):
    raster = write(tmp_path / "a.tif", ground())
    plan = plan_query(Source(raster), None, Area(pixel_box(1, 200, 3, 202).wkt))
    assert plan.region.bounds == (0, 153, 96, 249)


def test_a_trillion_pixels_are_refused_with_the_limit(tmp_path):
    (tmp_path / "vast.vrt").write_text(
        '<VRTDataset rasterXSize="1000000" rasterYSize="1000000">'
        '<VRTRasterBand dataType="Byte" band="1"/></VRTDataset>'
    )
    for plan in (plan_tiles, plan_query):
        with pytest.raises(PlaneSightError, match="too large.*limit.*extent"):
            plan(Source(tmp_path / "vast.vrt"), None, None)
