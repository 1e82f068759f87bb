"""Compare after real detection, on a real airport that is then shifted, blanked and retouched."""

import json
from collections import Counter

import cv2
import numpy as np
import pytest
import shapely
from planesight.backend import compare, detect

from tests.backend.rasters import GSD_M, TRANSFORM, WEST, on_map, read_layer, write

NAME = "airbus-a1.jpg"
SHIFT_PX = (11, 9)  # 7.1 m. The pixels move, so that the detector does not see the same tiles.
PASTED_AT_PX = np.array([(340, 1540), (880, 1580), (1780, 900)])  # empty pavement


@pytest.fixture(scope="module")
def airport(shared_data, tmp_path_factory):
    """The picture, its labelled boxes, and a function that compares a changed picture with it."""
    folder, val = tmp_path_factory.mktemp("airport"), shared_data / "aircraft" / "val"
    picture = cv2.imread(str(val / NAME))[..., ::-1]
    labels = json.loads((val / "labels.json").read_text())
    (image,) = (each["id"] for each in labels["images"] if each["file_name"] == NAME)
    boxes = [each["bbox"] for each in labels["annotations"] if each["image_id"] == image]
    detect(write(folder / "before.tif", picture), folder / "before.gpkg")

    def changes(changed):
        moved = np.ascontiguousarray(changed[SHIFT_PX[1] :, SHIFT_PX[0] :])
        detect(write(folder / "after.tif", moved, TRANSFORM), folder / "after.gpkg", overwrite=True)
        out = folder / "changes.gpkg"
        summary = compare(folder / "before.gpkg", folder / "after.gpkg", out, overwrite=True)
        layer = read_layer(out, "changes")
        places = shapely.get_coordinates(shapely.centroid(layer["geometry"]))
        return summary, layer["change"], places

    return picture, np.array(boxes, dtype=int), changes


def test_a_scene_shifted_by_7_m_has_stayed(airport):
    picture, boxes, changes = airport
    summary, words, _ = changes(picture)
    assert summary.stayed >= 0.97 * len(words) and summary.stayed >= 0.8 * len(boxes)
    assert summary.misalignment_m == pytest.approx(np.hypot(*SHIFT_PX) * GSD_M, abs=0.7)


def test_a_blanked_half_is_unobserved(airport):
    picture, _, changes = airport
    blanked, middle_px = picture.copy(), picture.shape[1] // 2
    blanked[:, middle_px:] = 0
    summary, words, places = changes(blanked)
    in_blank = places[:, 0] > WEST + middle_px * GSD_M
    assert in_blank.sum() >= 5 and set(words[in_blank]) == {"unobserved"}
    assert summary.stayed >= 5


def test_painted_out_and_pasted_in_aircraft_depart_and_arrive(airport):
    picture, boxes, changes = airport
    centres_px = boxes[:, :2] + boxes[:, 2:] / 2
    room_px = np.sort(np.linalg.norm(centres_px[:, None] - centres_px, axis=2))[:, 1]
    is_inland = (np.abs(centres_px - len(picture) / 2) < 0.45 * len(picture)).all(axis=1)
    chosen = np.argsort(-room_px * is_inland)[:3]
    retouched = picture.copy()
    for (x, y, width, height), (to_x, to_y) in zip(boxes[chosen], PASTED_AT_PX, strict=True):
        patch = retouched[y - 8 : y + height + 8, x - 8 : x + width + 8]
        retouched[to_y - 8 : to_y + height + 8, to_x - 8 : to_x + width + 8] = patch
        patch[:] = np.median(patch, axis=(0, 1))
    _, words, places = changes(retouched)

    pasted_px = PASTED_AT_PX + boxes[chosen, 2:] / 2 - SHIFT_PX
    for word, expected in (("departed", centres_px[chosen]), ("arrived", pasted_px)):
        nearest = np.linalg.norm(places - on_map(expected)[:, None], axis=2).argmin(axis=1)
        assert words[nearest].tolist() == [word] * 3
    assert Counter(words)["stayed"] >= 0.9 * (len(words) - 6)
