import numpy as np
import pytest
from planesight.backend import PlaneSightError, Source

from tests.backend.rasters import ground, read_all, write


def test_the_users_bands_outrank_the_files(tmp_path):
    clean = ground(64, 64)
    path = write(tmp_path / "a.tif", clean)
    assert np.array_equal(read_all(Source(path, bands=(3, 1, 2)))[0], clean[..., [2, 0, 1]])
    assert np.array_equal(read_all(Source(path, bands=(2,)))[0], clean[..., [1, 1, 1]])


def test_band_names_are_followed(tmp_path):
    clean = ground(64, 64)

    def name(dataset):
        dataset.descriptions = ("Blue", "Green", "Red")

    picture, scene = read_all(write(tmp_path / "a.tif", clean[..., ::-1], then=name))
    assert np.array_equal(picture, clean)
    assert scene.plan.bands.note is None


@pytest.mark.parametrize(("count", "chosen"), [(2, "1"), (4, "3,2,1"), (8, "5,3,2")])
def test_a_guess_at_unlabelled_bands_is_reported(count, chosen, tmp_path):
    _, scene = read_all(write(tmp_path / "a.tif", np.full((32, 32, count), 500, np.uint16)))
    assert f"not labelled, so {chosen} " in scene.plan.bands.note


def test_near_infrared_that_gdal_calls_alpha_hides_nothing(tmp_path):
    clean = ground()
    picture, _ = read_all(write(tmp_path / "a.tif", np.dstack([clean, ground(seed=1)[..., 0]])))
    assert np.array_equal(picture, clean)


@pytest.mark.parametrize(("bands", "cause"), [((1, 2, 4), "no band 4"), ((1, 2), "three bands")])
def test_impossible_bands_are_named(bands, cause, tmp_path):
    with pytest.raises(PlaneSightError, match=f"a.tif: .*{cause}"):
        read_all(Source(write(tmp_path / "a.tif", ground(32, 32)), bands=bands))
