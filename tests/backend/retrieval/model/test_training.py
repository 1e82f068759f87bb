import json

import numpy as np
import pytest
from PIL import Image
from planesight.backend.command import app
from planesight.backend.protocol import Cancelled, PlaneSightError
from planesight.backend.retrieval.model import objective, trainer
from planesight.backend.retrieval.model.folders import class_files
from planesight.backend.retrieval.model.jobs import train_retriever
from planesight.backend.retrieval.model.manifest import Design, read_manifest
from planesight.backend.retrieval.model.recipe import PictureSet, Recipe
from planesight.backend.retrieval.model.scoring import score_euclidean, split_rows
from planesight.backend.retrieval.model.training import train
from planesight.backend.retrieval.model.views import Sampler
from safetensors.numpy import load_file
from typer.testing import CliRunner


def textures(names=("fine", "coarse"), each=10):
    rng = np.random.default_rng(0)
    pictures = [
        rng.integers(0, 256, (64 // cell, 64 // cell, 3), np.uint8).repeat(cell, 0).repeat(cell, 1)
        for cell in (2, 16)
        for _ in range(each)
    ]
    return PictureSet("textures", pictures, [name for name in names for _ in range(each)])


def saved(pictures, folder):
    for number, (picture, name) in enumerate(zip(pictures.pictures, pictures.classes, strict=True)):
        (folder / name).mkdir(parents=True, exist_ok=True)
        Image.fromarray(picture).save(folder / name / f"{number}.png")
    return folder


@pytest.fixture(autouse=True)
def small_batches(monkeypatch):
    monkeypatch.setattr(trainer, "FIRST_BATCHES", 1)
    monkeypatch.setattr(objective.ClassObjective, "places", 8)
    monkeypatch.setattr(objective.PlaceObjective, "places", 8)


def test_a_stopped_run_resumes_to_the_very_same_model_but_not_with_other_settings(tmp_path):
    def run(name, seed=0, **options):
        recipe, ground = Recipe(steps=3, design=Design(64), seed=seed), textures().pictures[:1]
        train([textures()], tmp_path / name, recipe, ground=ground, device="cpu", **options)
        return load_file(tmp_path / name)

    def stop(done, activity):
        if done > 0.5:
            raise Cancelled

    whole = run("whole")
    with pytest.raises(Cancelled):
        run("resumed", progress=stop)
    with pytest.raises(PlaneSightError, match="other data or settings"):
        run("resumed", seed=1)
    shares = []
    resumed = run("resumed", progress=lambda done, _: shares.append(done))
    assert min(shares) > 0.5
    assert all(np.array_equal(whole[name], resumed[name]) for name in whole)
    assert whole["network.early.2.gain"].any() and whole["network.late.1.2.widen.up"].any()
    assert sorted(file.name for file in tmp_path.iterdir()) == ["resumed", "whole"]


def test_the_command_trains_as_the_paper_does_and_evaluates_on_what_it_kept_out(
    tmp_path, monkeypatch
):
    monkeypatch.setenv("PLANESIGHT_CACHE", str(tmp_path / "cache"))
    folder, model = str(saved(textures(), tmp_path / "set")), tmp_path / "own.safetensors"
    options = ["--out", str(model), "--steps", "2", "--side", "64"]
    trained = CliRunner().invoke(app, ["train", "retriever", folder, *options])
    assert trained.exit_code == 0 and "Euclidean" in trained.output
    manifest = read_manifest(model)
    assert (manifest.recipe["preset"], manifest.data) == ("paper", "set: 16 pictures")

    arguments = ["evaluate", "retriever", folder, "--model", str(model), "--json"]
    among_all, alone = json.loads(CliRunner().invoke(app, arguments).output)
    assert (among_all["queries"], among_all["gallery"], alone["gallery"]) == (4, 20, 4)
    assert among_all["euclidean"]["mean_average_precision"] > 90


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"preset": "best"}, "planesight or paper"),
        ({"steps": -1}, "0 or more"),
        ({"side_px": 5}, "64 to 512"),
        ({"keep_out_share": 1}, "under 1"),
        ({"start": "absent.safetensors"}, "no such model"),
        ({"preset": "paper", "ground": ["x"]}, "no ground"),
        ({}, "two or more folders"),
    ],
)
def test_bad_settings_are_refused_before_any_work(tmp_path, options, message):
    with pytest.raises(PlaneSightError, match=message):
        train_retriever(tmp_path, out=tmp_path / "m.safetensors", **options)


def test_an_unreadable_picture_is_named(tmp_path):
    folder = saved(textures(each=2), tmp_path / "set")
    (folder / "fine" / "cut.png").write_bytes(b"\x89PNG")
    with pytest.raises(PlaneSightError, match="cut.png"):
        train_retriever(folder, out=tmp_path / "m.safetensors")


def test_train_and_test_folders_hold_the_same_classes(tmp_path):
    for part in "train", "test":
        saved(textures(each=1), tmp_path / part)
    assert sorted(class_files(tmp_path).values()) == ["coarse", "coarse", "fine", "fine"]


def test_the_split_is_seeded_and_takes_its_share_of_each_class():
    classes = ["a"] * 100 + ["b"] * 15 + ["alone"]
    taught, queries = split_rows(classes, 0.2, seed=3)
    assert np.histogram(queries, [0, 100, 115, 116])[0].tolist() == [20, 3, 0]
    assert sorted([*taught, *queries]) == list(range(116))
    assert (
        list(queries)
        == list(split_rows(classes, 0.2, 3)[1])
        != list(split_rows(classes, 0.2, 4)[1])
    )


def test_average_precision_leaves_the_query_out():
    line = np.arange(5, dtype=np.float32)[:, None]
    score = score_euclidean(line, np.array(list("abaab")), np.array([0]))
    assert score.mean_average_precision == pytest.approx(100 * (1 / 2 + 2 / 3) / 2)


def test_sets_share_a_class_by_name_but_keep_their_own_softmax():
    sets = [textures(("Parking", "Beach")), textures(("parking_lot", "forest"))]
    assert Sampler(sets, (), 64).rivals.tolist() == [[True, False, True], [False, True, True]]
    assert Sampler([textures(("port", "harbor"))], (), 64).rivals.shape == (1, 2)
