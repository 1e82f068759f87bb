"""Makes a trained model the shipped detector: calibrates it on `val` and fills in its manifest.

python scripts/finish_detector.py TRAINED.safetensors VAL_FOLDER GROUND_FOLDER

`val` has too little open country to show how often a lone find is wrong, so the calibration also
takes aircraft-free ground, from the training data.
"""

import sys
from dataclasses import replace
from pathlib import Path

from planesight.backend.detection.detector import load_detector
from planesight.backend.evaluation.calibration import fit_calibration
from planesight.backend.evaluation.trial import run_trial
from planesight.backend.labels.dataset import read_ground, read_labels
from planesight.backend.models.manifest import (
    SHIPPED_DETECTOR,
    Calibration,
    Manifest,
    read_manifest,
)
from planesight.backend.models.weights import load_model, save_model

NAME = "ms-densenet-65"
DATA = (
    "Aircraft: the Airbus Aircraft Detection sample (labelled by Appen), GDIT Aerial Airport, "
    "NWPU VHR-10, UCAS-AOD, and drawn aircraft. Ground: AID, NWPU-RESISC45, RSSCN7's "
    "odd-numbered images and UC Merced. Most headings are model-labelled. Backbone: ImageNet."
)
TERMS = "For research and non-commercial use only, as its training data is."
THRESHOLD = 0.3
"""In the middle of those at which F1 on `val` is at its best."""


def main(trained: Path, val: Path, ground: Path) -> None:
    model, images = load_model(trained), read_labels([val]).images

    def ship(manifest: Manifest) -> None:
        save_model(model, manifest, SHIPPED_DETECTOR)
        SHIPPED_DETECTOR.with_suffix(".json").write_text(manifest.to_json() + "\n")

    manifest = replace(read_manifest(trained), name=NAME, data=DATA, terms=TERMS)
    ship(replace(manifest, calibration=Calibration()))
    both = [*images, *read_ground([ground])]
    calibration = fit_calibration(both, run_trial(both, load_detector()).pairings)
    manifest = replace(manifest, calibration=calibration, threshold=THRESHOLD)
    ship(manifest)
    scores = run_trial(images, load_detector()).scores()
    figures = {"val_precision": scores.precision, "val_recall": scores.recall, "val_f1": scores.f1}
    ship(replace(manifest, scores={name: round(value or 0, 3) for name, value in figures.items()}))
    print(read_manifest(SHIPPED_DETECTOR).to_json())


if __name__ == "__main__":
    main(*map(Path, sys.argv[1:]))
