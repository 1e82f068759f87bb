from dataclasses import replace

import numpy as np
import pytest
import torch
from planesight.backend.models.manifest import SHIPPED_DETECTOR
from planesight.backend.protocol import Cancelled, PlaneSightError
from planesight.backend.training.pictures import Label, Picture
from planesight.backend.training.recipe import Recipe
from planesight.backend.training.run import train
from planesight.backend.training.synthetic import drawn_picture
from safetensors.torch import load_file

RECIPE = Recipe(steps=3, scout_steps=2)
GROUND = Picture(np.full((224, 224, 3), 110, np.uint8))


@pytest.fixture(scope="module")
def pictures():
    rng = np.random.default_rng(3)
    drawn = next(each for each in iter(lambda: drawn_picture([GROUND], rng), None) if each.labels)
    return [Picture(drawn.pixels, [Label(label.box) for label in drawn.labels]), GROUND]


def stop_at(share):
    def progress(done, activity):
        if done > share:
            raise Cancelled("Stopped")

    return progress


def test_a_stopped_run_resumes_to_the_weights_of_an_unbroken_one(pictures, tmp_path):
    whole, broken = tmp_path / "whole.safetensors", tmp_path / "broken.safetensors"
    train(pictures, whole, RECIPE, device="cpu")
    with pytest.raises(Cancelled):
        train(pictures, broken, RECIPE, device="cpu", progress=stop_at(0.5))
    with pytest.raises(PlaneSightError, match="other data or settings"):
        train(pictures, broken, replace(RECIPE, seed=1), device="cpu")

    shares = []
    train(pictures, broken, RECIPE, device="cpu", progress=lambda done, _: shares.append(done))

    assert min(share for share in shares if share) > 0.5
    torch.testing.assert_close(load_file(broken), load_file(whole), atol=1e-6, rtol=0)
    stem = "backbone.features.conv0.weight"
    assert not torch.equal(load_file(whole)[stem], load_file(SHIPPED_DETECTOR)[stem])
    assert sorted(tmp_path.iterdir()) == [broken, whole]


def test_labels_without_aircraft_are_refused(tmp_path):
    with pytest.raises(PlaneSightError, match="no aircraft"):
        train([GROUND], tmp_path / "model.safetensors", RECIPE)
