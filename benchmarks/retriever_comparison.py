"""The retrieval paper's comparison, on one folder of class folders and under an equal budget.

python -m benchmarks.retriever_comparison FOLDER [--steps N]
"""

import argparse
from pathlib import Path

import numpy as np
import torch
from planesight.backend.protocol import no_progress
from planesight.backend.retrieval.model.fitting import fit_split
from planesight.backend.retrieval.model.folders import class_files, read_set
from planesight.backend.retrieval.model.manifest import Design
from planesight.backend.retrieval.model.network import freeze
from planesight.backend.retrieval.model.recipe import PictureSet, Recipe
from planesight.backend.retrieval.model.scoring import describe, score_euclidean, split_rows
from planesight.backend.retrieval.model.split import SplitTransform
from planesight.backend.retrieval.model.torch_engine import TorchEngine
from planesight.backend.retrieval.model.trainer import Trainer
from planesight.backend.retrieval.model.transform import DIMENSIONS, Floats, unit
from planesight.backend.retrieval.model.weights import new_network
from planesight.backend.retrieval.ranking import Rows

from .report import print_table

NETWORKS = {
    "ResNet": (False, False),
    "Gabor-ResNet": (True, False),
    "Gabor-CA-ResNet": (True, True),
}


def compare(pictures: PictureSet, steps: int, side_px: int, seed: int = 0) -> None:
    """Print the mAP of each network under each way of shortening its features."""
    taught, queries = split_rows(pictures.classes, 0.2, seed)
    classes, rows = np.array(pictures.classes), []
    for name, (gabor, attention) in NETWORKS.items():
        recipe = Recipe("paper", steps, Design(side_px, gabor, attention), seed=seed)
        torch.manual_seed(seed)
        network, cpu = new_network(recipe.design), torch.device("cpu")
        trainer = Trainer(network, SplitTransform(), [pictures.part(taught)], (), recipe, cpu)
        trainer.start()
        for step in range(steps):
            trainer.take(step)
        freeze(network)
        features = describe(TorchEngine(network).features, pictures.pictures, side_px)
        cells = []
        for vectors in _shortened(features, taught, trainer.sampler.classes, seed):
            among_all = score_euclidean(vectors, classes, queries)
            alone = score_euclidean(vectors[queries], classes[queries], np.arange(len(queries)))
            cells.append(
                f"{among_all.mean_average_precision:.1f} / {alone.mean_average_precision:.1f}"
            )
        rows.append([name, *cells])
    title = f"mAP on {pictures.name}, against all pictures / the queries alone ({steps} steps)"
    print_table(title, [["Network", "2048 values", "PCA", "Unsplit", "Split"], *rows])


def _shortened(features: Floats, taught: Rows, labels: Rows, seed: int) -> list[Floats]:
    whole = unit(features)
    centred = whole - whole[taught].mean(0)
    torch.manual_seed(seed)
    axes = torch.pca_lowrank(torch.from_numpy(centred[taught]), DIMENSIONS, niter=6)[2].numpy()
    learnt = (
        fit_split(network, features[taught], labels, seed=seed)(features)
        for network in (SplitTransform(segments=1, hidden=256), SplitTransform())
    )
    return [whole, unit(centred @ axes), *learnt]


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--steps", type=int, default=120)
    parser.add_argument("--side", type=int, default=Design.side_px)
    options = parser.parse_args()
    read = read_set(options.folder, class_files(options.folder), 256, no_progress)
    compare(read, options.steps, options.side)
