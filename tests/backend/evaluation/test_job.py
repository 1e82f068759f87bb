import json
from collections import Counter

import numpy as np
import pyogrio
import pytest
import shapely
from PIL import Image
from planesight.backend import PlaneSightError, detect, evaluate_detector
from planesight.backend.command import app
from planesight.backend.demo.airfield import TRANSFORM
from rasterio import Affine
from typer.testing import CliRunner

from tests.backend.labelled import airfield_and_boxes, drawn_airfield, write_layer, write_raster

BARE_GRASS = shapely.box(40, 300, 80, 340)


@pytest.fixture(scope="module")
def airfield(tmp_path_factory):
    return airfield_and_boxes(tmp_path_factory.mktemp("airfield"))


@pytest.mark.parametrize(("geometry", "nose_first"), [("box", False), ("oriented", True)])
def test_what_is_scored_is_what_detect_writes(airfield, tmp_path, geometry, nose_first):
    raster, finds = airfield[0], tmp_path / "finds.gpkg"
    count = detect([raster], finds, geometry=geometry).count
    scores = evaluate_detector([raster], finds, nose_first=nose_first).scores
    assert count >= 20
    assert (scores.hits, scores.misses, scores.false_finds) == (count, 0, 0)
    if nose_first:
        assert scores.poses.nose_within_15_deg.value == 1
        assert scores.poses.median_length_error == pytest.approx(0, abs=1e-6)


def test_the_layer_shows_each_hit_miss_and_false_find_in_its_place(airfield, tmp_path):
    raster, boxes = airfield
    labels = write_layer(tmp_path / "labels.geojson", [*boxes[1:], BARE_GRASS], "EPSG:4326")
    out, plot = tmp_path / "outcomes.gpkg", tmp_path / "plot.png"
    scores = evaluate_detector([raster], labels, out=out, plot=plot).scores

    _, _, shapes, (outcomes, chances, _) = pyogrio.raw.read(out)
    counts = {"hit": scores.hits, "miss": scores.misses, "false find": scores.false_finds}
    assert Counter(outcomes) == counts
    assert (np.isnan(chances) == (outcomes == "miss")).all()
    for box, outcome in (boxes[0], "false find"), (boxes[1], "hit"), (BARE_GRASS, "miss"):
        there = shapely.contains_xy(shapely.from_wkb(shapes), *TRANSFORM @ box.centroid.coords[0])
        assert outcomes[there].tolist() == [outcome]
    assert Image.open(plot).size == (720, 720)


def test_fine_imagery_is_scored_in_its_own_pixels(airfield, tmp_path):
    pixels = np.asarray(drawn_airfield()[0].crop((380, 560, 720, 800)).resize((680, 480)))
    fine = TRANSFORM @ Affine.translation(380, 560) @ Affine.scale(0.5)
    raster = write_raster(tmp_path / "fine.tif", pixels, fine)
    scores = evaluate_detector([raster], write_layer(tmp_path / "l.gpkg", airfield[1])).scores
    assert scores.recall_by_size["large"].part == scores.hits == 2
    assert scores.megapixels == pytest.approx(0.68 * 0.48)


def test_the_command_counts_every_find_on_ground_as_false(airfield, tmp_path):
    count = detect([airfield[0]], tmp_path / "finds.gpkg").count
    arguments = ["evaluate", "detector", "--ground", str(airfield[0]), "--json"]
    scores = json.loads(CliRunner().invoke(app, arguments).stdout)
    assert scores["false_finds_per_100_mpx"] == pytest.approx(100 * count / 1.6)


def test_an_earlier_plot_is_not_overwritten_unasked(airfield, tmp_path):
    (plot := tmp_path / "plot.png").write_text("earlier")
    with pytest.raises(PlaneSightError, match="already exists"):
        evaluate_detector([], ground=[airfield[0]], plot=plot)
    assert plot.read_text() == "earlier"


def test_a_damaged_image_stops_the_scoring_rather_than_count_as_misses(airfield, tmp_path):
    raster, boxes = airfield
    (cut := tmp_path / "cut.tif").write_bytes(raster.read_bytes()[:2_000_000])
    with pytest.raises(PlaneSightError, match="cut.tif: .*can't be read"):
        evaluate_detector([cut], write_layer(tmp_path / "labels.gpkg", boxes))


def test_missing_imagery_is_named(tmp_path):
    with pytest.raises(PlaneSightError, match="absent.tif: no such file"):
        evaluate_detector([tmp_path / "absent.tif"])
