"""Two short trainings: the paper's four backbones under one budget, and a fine-tune."""

import json
import time
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory

from PIL import Image, ImageOps
from planesight.backend import train_detector
from planesight.backend.detection.detector import load_detector
from planesight.backend.evaluation.summary import decimal
from planesight.backend.evaluation.trial import run_trial
from planesight.backend.imagery.source import rasters_in
from planesight.backend.labels.dataset import read_labels
from planesight.backend.labels.pictures import load_pictures
from planesight.backend.models.config import DENSE_BLOCKS, preset_config
from planesight.backend.models.manifest import SHIPPED_DETECTOR, Calibration, read_manifest
from planesight.backend.protocol import no_progress
from planesight.backend.training.recipe import Recipe

from .report import print_table
from .scenes import Data

BACKBONE_STEPS = 150
EACH_NTH_TRAINING_IMAGE = 12
FINE_TUNING_IMAGES = 20


def compare_backbones(data: Data) -> None:
    """Each gets the shipped scout and sifter, so that only the backbones differ."""
    from planesight.backend.models.devices import torch_device
    from planesight.backend.models.weights import imagenet_model, load_model, save_model
    from planesight.backend.training.trainer import Trainer

    some = rasters_in(data.aircraft / "train")[::EACH_NTH_TRAINING_IMAGE]
    pictures = load_pictures(read_labels(some).images, False, 0, no_progress)
    val, shipped = read_labels([data.aircraft / "val"]).images, load_model(SHIPPED_DETECTOR)
    rows: list[tuple[str, ...]] = [
        ("Backbone", "Values, millions", "AP on `val`", "Best F1 on `val`")
    ]
    for depth in DENSE_BLOCKS:
        model = imagenet_model(preset_config("planesight", depth))
        model.scout, model.sifter = shipped.scout, shipped.sifter
        recipe = Recipe(None, depth=depth, steps=BACKBONE_STEPS, scout_steps=0)
        trainer = Trainer(model, pictures, recipe, torch_device("auto"), no_progress)
        for step in range(trainer.steps):
            trainer.take(step)
        manifest = replace(
            read_manifest(SHIPPED_DETECTOR), config=model.config, calibration=Calibration()
        )
        with TemporaryDirectory() as folder:
            save_model(trainer.finished(), manifest, file := Path(folder, "model.safetensors"))
            scores = run_trial(val, load_detector(file)).scores()
        values = sum(each.numel() for each in model.backbone.parameters()) / 1e6
        figures = map(decimal, (scores.average_precision, scores.suggested_f1))
        rows.append((f"MS-DenseNet-{depth}", f"{values:.1f}", *figures))
    print_table(f"Backbones after {BACKBONE_STEPS} steps on {len(pictures)} images", rows)


def fine_tune(data: Data) -> None:
    """Grey negatives stand for another sensor: dark aircraft with bright shadows are new to it."""
    with TemporaryDirectory() as folder:
        taught, scored = (_negatives(data.aircraft / n, Path(folder, n)) for n in ("train", "val"))
        started = time.perf_counter()
        summary = train_detector([taught], validation=[scored], out=Path(folder, "a.safetensors"))
    minutes = (time.perf_counter() - started) / 60
    print(f"\n## A fine-tune on {FINE_TUNING_IMAGES} grey negatives, in {minutes:.1f} minutes\n")
    print("\n".join(summary.report))


def _negatives(source: Path, target: Path) -> Path:
    labels = json.loads((source / "labels.json").read_text())
    labelled = {each["image_id"] for each in labels["annotations"]}
    images = [each for each in labels["images"] if each["id"] in labelled]
    labels["images"] = images[:: len(images) // FINE_TUNING_IMAGES][:FINE_TUNING_IMAGES]
    kept = {each["id"] for each in labels["images"]}
    labels["annotations"] = [each for each in labels["annotations"] if each["image_id"] in kept]
    target.mkdir()
    (target / "labels.json").write_text(json.dumps(labels))
    for name in (each["file_name"] for each in labels["images"]):
        ImageOps.invert(Image.open(source / name).convert("L")).save(target / name, quality=95)
    return target
