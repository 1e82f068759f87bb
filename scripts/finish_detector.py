"""Makes a trained model the shipped detector: calibrates it on `val` and fills in its manifest.

python scripts/finish_detector.py TRAINED.safetensors VAL_FOLDER
"""

import sys
from dataclasses import replace
from pathlib import Path

from planesight.backend.detection.detector import load_detector
from planesight.backend.evaluation.calibration import fit_calibration
from planesight.backend.evaluation.trial import Trial, run_trial
from planesight.backend.labels.dataset import read_labels
from planesight.backend.models.manifest import SHIPPED_DETECTOR, Manifest, read_manifest
from planesight.backend.models.weights import load_model, save_model

NAME = "ms-densenet-65"
DATA = (
    "Aircraft: the Airbus Aircraft Detection sample (labelled by Appen), GDIT Aerial Airport, "
    "NWPU VHR-10, UCAS-AOD, and drawn aircraft. Ground: AID, NWPU-RESISC45, RSSCN7's "
    "odd-numbered images and UC Merced. Most headings are model-labelled. Backbone: ImageNet."
)
TERMS = "For research and non-commercial use only, as its training data is."
THRESHOLD = 0.6
"""The highest at which F1 on `val` is still at its best, for the sake of fewer false finds."""


def main(trained: Path, val: Path) -> None:
    model, images = load_model(trained), read_labels([val]).images

    def ship(manifest: Manifest) -> None:
        save_model(model, manifest, SHIPPED_DETECTOR)
        SHIPPED_DETECTOR.with_suffix(".json").write_text(manifest.to_json() + "\n")

    def tried(manifest: Manifest) -> Trial:
        ship(manifest)
        return run_trial(images, load_detector())

    manifest = replace(read_manifest(trained), name=NAME, data=DATA, terms=TERMS)
    calibration = fit_calibration(images, tried(manifest).pairings)
    manifest = replace(manifest, calibration=calibration, threshold=THRESHOLD)
    scores = tried(manifest).scores()
    figures = {"val_precision": scores.precision, "val_recall": scores.recall, "val_f1": scores.f1}
    ship(replace(manifest, scores={name: round(value or 0, 3) for name, value in figures.items()}))
    print(read_manifest(SHIPPED_DETECTOR).to_json())


if __name__ == "__main__":
    main(*map(Path, sys.argv[1:]))
