"""What training is given: labels that lie on their aircraft, and nothing that is kept out."""

import numpy as np
import pytest
import shapely
from PIL import Image
from planesight.backend.demo.airfield import TRANSFORM
from planesight.backend.labels.dataset import read_labels
from planesight.backend.labels.pictures import MOST_EMPTY_PIECES, load_pictures
from planesight.backend.labels.split import keep_out
from planesight.backend.protocol import PlaneSightError, no_progress
from rasterio import Affine

from tests.backend.labelled import write_layer, write_raster


def labelled(folder, boxes, size=(400, 200), transform=TRANSFORM):
    """A grey raster with a white patch in each box."""
    pixels = np.full((size[1], size[0], 3), 100, np.uint8)
    for left, top, right, bottom in boxes:
        pixels[top:bottom, left:right] = 250
    raster = write_raster(folder / "scene.tif", pixels, transform)
    layer = write_layer(folder / "l.gpkg", shapely.box(*np.transpose(boxes)), transform=transform)
    return read_labels([raster], layer).images


def pictures(images, nose_first=False):
    return load_pictures(images, nose_first, 0, no_progress)


def white_box(picture):
    rows, columns = np.nonzero(picture.pixels[..., 0] > 200)
    return columns.min(), rows.min(), columns.max() + 1, rows.max() + 1


@pytest.mark.parametrize(
    ("transform", "box"),
    [
        (TRANSFORM, (40, 20, 120, 60)),
        (TRANSFORM @ Affine.scale(0.5), (20, 10, 60, 30)),
        (TRANSFORM @ Affine.scale(1, -1), (40, 140, 120, 180)),
    ],
    ids=["0.5 m", "0.25 m", "south up"],
)
def test_labels_follow_the_pixels_onto_the_working_grid(tmp_path, transform, box):
    (picture,) = pictures(labelled(tmp_path, [(40, 20, 120, 60)], transform=transform))
    assert picture.labels[0].box == pytest.approx(box, abs=0.3)
    assert white_box(picture) == box


def test_a_large_scene_gives_its_aircraft_and_only_some_of_its_open_country(tmp_path):
    pieces = pictures(labelled(tmp_path, [(30_000, 10, 30_040, 40)], size=(60_000, 48)))
    overlapping = [piece for piece in pieces if piece.labels]
    assert (len(overlapping), len(pieces)) == (2, 2 + MOST_EMPTY_PIECES)
    for piece in overlapping:
        assert piece.labels[0].box == pytest.approx(white_box(piece))


def test_doubtful_labels_are_blanked_and_known_noses_become_poses(tmp_path):
    Image.new("RGB", (200, 100), "grey").save(tmp_path / "a.png")
    lines = ["70 40 40 80 16 62 46 22 plane 0", "150 10 190 10 190 40 150 40 plane 1"]
    (tmp_path / "a.txt").write_text("\n".join(lines))
    (picture,) = pictures(read_labels([tmp_path]).images, nose_first=True)
    (label,) = picture.labels
    assert label.pose == pytest.approx([43, 51, 30, 50, np.arctan2(24, -18)])
    assert not picture.pixels[10:40, 150:190].any()
    assert picture.pixels[:, :150].all()


@pytest.mark.parametrize("seed", range(3))
def test_a_lone_raster_keeps_a_strip_out_whose_pixels_training_never_sees(tmp_path, seed):
    images = labelled(tmp_path, [(left, 80, left + 20, 100) for left in range(10, 400, 40)])
    training, (kept,) = keep_out(images, 0.2, seed)
    (picture,) = pictures(training)
    assert (len(picture.labels), len(kept.aircraft)) == (8, 2)
    assert (picture.pixels[..., 0] > 200).sum() == 8 * 20 * 20


def test_the_seed_decides_which_images_are_kept_out(tmp_path):
    for number in range(10):
        Image.new("RGB", (64, 64), "grey").save(tmp_path / f"{number}.png")
        (tmp_path / f"{number}.txt").write_text("0 0.5 0.5 0.3 0.3")
    images = read_labels([tmp_path]).images
    first, again, other = (
        [{image.path for image in part} for part in keep_out(images, 0.3, seed)]
        for seed in (0, 0, 1)
    )
    assert first == again != other
    assert (len(first[0]), len(first[1]), len(first[0] | first[1])) == (7, 3, 10)


def test_one_aircraft_is_too_few_to_keep_some_out(tmp_path):
    with pytest.raises(PlaneSightError, match="Too few aircraft"):
        keep_out(labelled(tmp_path, [(40, 20, 120, 60)]), 0.2, 0)
