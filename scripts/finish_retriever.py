"""Makes a trained model the shipped retriever, and fills in its manifest.

python scripts/finish_retriever.py TRAINED.safetensors
"""

import sys
from dataclasses import replace
from pathlib import Path

from planesight.backend.retrieval.model.embedder import load_embedder
from planesight.backend.retrieval.model.manifest import SHIPPED_RETRIEVER, read_manifest
from planesight.backend.retrieval.model.weights import load_network, save_model

NAME = "gabor-ca-resnet"
DATA = (
    "Classes: AID, a part of NWPU-RESISC45, and UC Merced. Unlabelled ground: the detector's "
    "training images. Base: ResNet-50, from ImageNet."
)
TERMS = "For research and non-commercial use only, as its training data is."


def main(trained: Path) -> None:
    manifest = replace(read_manifest(trained), name=NAME, data=DATA, terms=TERMS)
    save_model(load_network(trained), load_embedder(trained).transform, manifest, SHIPPED_RETRIEVER)
    SHIPPED_RETRIEVER.with_suffix(".json").write_text(manifest.to_json() + "\n")


if __name__ == "__main__":
    main(Path(sys.argv[1]))
