import shutil
import sys

import pytest
from planesight.backend import Cancelled, PlaneSightError, train_detector
from planesight.backend.command import app
from planesight.backend.models.manifest import SHIPPED_DETECTOR, read_manifest
from safetensors.numpy import load_file
from typer.testing import CliRunner

from tests.backend.labelled import airfield_and_boxes, write_layer


@pytest.fixture(scope="module")
def airfield(tmp_path_factory):
    folder = tmp_path_factory.mktemp("airfield")
    raster, boxes = airfield_and_boxes(folder)
    return [raster], write_layer(folder / "labels.gpkg", boxes)


def test_a_cancelled_fine_tune_resumes_and_ends_with_both_scores(airfield, tmp_path, monkeypatch):
    monkeypatch.setitem(sys.modules, "openvino", None)  # Exporting would take longer than training.
    start, out = shutil.copy(SHIPPED_DETECTOR, tmp_path), tmp_path / "new" / "mine.safetensors"
    options = {"out": out, "start": start, "steps": 1, "scout_steps": 2}

    def cancel_after_the_scout(share, activity):
        if activity == "Training the detector":
            raise Cancelled

    with pytest.raises(Cancelled):
        train_detector(*airfield, **options, progress=cancel_after_the_scout)
    assert not out.exists()

    heard = []
    summary = train_detector(*airfield, **options, progress=lambda *each: heard.append(each))
    shares, activities = zip(*heard, strict=True)
    assert "Training the scout" not in activities
    assert shares == tuple(sorted(shares))
    assert list(out.parent.iterdir()) == [out]
    assert read_manifest(out).name == "mine"
    old, new = load_file(start), load_file(out)
    assert any((old[name] != new[name]).any() for name in old)
    for scores in summary.before, summary.after:
        assert scores.hits + scores.misses == 5
        assert scores.hits >= 4


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"out": "model.pt"}, "must end in .safetensors"),
        ({"out": SHIPPED_DETECTOR}, "already exists"),
        ({"depth": 50}, "must be 41 or 65 or 77 or 121, not 50"),
        ({"start": SHIPPED_DETECTOR, "preset": "paper"}, "keeps its own preset"),
        ({"start": "absent.safetensors"}, "no such model file"),
        ({"keep_out_share": 1}, "between 0 and 1"),
        ({"steps": -1}, "0 or more"),
    ],
)
def test_bad_settings_are_refused_before_any_work(airfield, tmp_path, options, message):
    with pytest.raises(PlaneSightError, match=message):
        train_detector(*airfield, **{"out": tmp_path / "mine.safetensors", **options})
    assert not list(tmp_path.iterdir())


def test_the_command_never_trains_on_what_it_scores_on(airfield, tmp_path):
    (raster,), labels = airfield
    arguments = [raster, "--labels", labels, "--validation", raster]
    arguments += ["--out", tmp_path / "mine.safetensors"]
    result = CliRunner().invoke(app, ["train", "detector", *map(str, arguments)])
    assert "none is left to train on" in str(result.exception)
