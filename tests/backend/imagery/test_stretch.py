import numpy as np
import pytest

from tests.backend.rasters import ground, read_all, write


@pytest.mark.parametrize("cover", [0.5, 0.9])
@pytest.mark.parametrize(("level", "noise"), [(9000, 0), (9000, 60), (1900, 10), (90, 3)])
def test_cloud_and_sea_do_not_spoil_the_stretch(level, noise, cover, tmp_path):
    raw = ground(400, 1000).astype(np.uint16) * 4 + 150
    clear, _ = read_all(write(tmp_path / "clear.tif", raw))
    edge = int(1000 * cover)
    raw[:, :edge] = np.random.default_rng(0).normal(level, noise, (400, edge, 3))
    covered, scene = read_all(write(tmp_path / "covered.tif", raw))
    assert np.abs(covered[:, edge:].astype(int) - clear[:, edge:]).mean() < 15
    assert scene.searched().area == 400 * 1000  # Dark water is not a gap.


def test_one_stretch_holds_for_the_whole_scene(tmp_path):
    raw = ground(1100, 1100)[..., 0].astype(np.uint16) * 4
    raw[600:] //= 2
    raw[10, 10] = raw[1090, 1090] = 400
    picture, _ = read_all(write(tmp_path / "a.tif", raw, tiled=True))
    assert picture[10, 10, 0] == picture[1090, 1090, 0]


def test_a_white_aircraft_stays_brighter_than_a_pale_apron(tmp_path):
    raw = ground()[..., 0].astype(np.uint16) * 2
    raw[100:130, 100:130], raw[110:120, 110:120] = 600, 900
    picture, _ = read_all(write(tmp_path / "a.tif", raw))
    assert picture[115, 115, 0] > picture[105, 105, 0] + 8


def test_eight_bit_values_in_a_wider_type_are_unchanged(tmp_path):
    clean = ground()
    assert np.array_equal(read_all(write(tmp_path / "a.tif", clean.astype(np.uint16)))[0], clean)


def test_a_valid_patch_that_the_samples_miss_is_still_stretched(tmp_path):
    raw = np.zeros((2400, 2400), np.uint16)
    raw[110:200, 110:200] = ground(90, 90)[..., 0].astype(np.uint16) * 8
    picture, scene = read_all(write(tmp_path / "a.tif", raw, tiled=True))
    assert 80 < picture[110:200, 110:200].mean() < 150
    assert scene.searched().area == pytest.approx(90 * 90, rel=0.1)
