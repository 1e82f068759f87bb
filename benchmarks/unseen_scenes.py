"""How well `planesight search` ranks RSSCN7, which the shipped retriever has never seen."""

from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
from planesight.backend.outputs.reading import read_layer
from planesight.backend.retrieval.hits import HITS_LAYER
from planesight.backend.retrieval.model.folders import class_files
from planesight.backend.retrieval.model.scoring import score_rankings, split_rows

from .processes import PLANESIGHT, run
from .report import print_table
from .scenes import Data


def measure(data: Data) -> None:
    """A seeded fifth of the pictures ask, and each gets the whole gallery ranked."""
    folder = data.ground()[0].parents[1].absolute()
    classes = class_files(folder)
    files, labels = [str(file) for file in classes], list(classes.values())
    rows = {file: row for row, file in enumerate(files)}
    queries = [files[row] for row in split_rows(labels, 0.2, seed=0)[1]]
    with TemporaryDirectory() as scratch:
        gallery, out = Path(scratch, "gallery.gpkg"), Path(scratch, "hits.gpkg")
        run(PLANESIGHT, "gallery", "add", gallery, folder)
        run(PLANESIGHT, "search", gallery, *queries, "--top", len(files), "--out", out)
        hits = read_layer(out, HITS_LAYER).columns
    asked, found = (
        np.array([rows[file] for file in hits[name]]).reshape(len(queries), -1)
        for name in ("query", "source")
    )
    score = score_rankings(zip(asked[:, 0], found, strict=True), np.array(labels))
    print_table(
        f"{len(queries)} queries among RSSCN7's {len(files):,} pictures",
        [
            ("Figure", "Target", "Measured"),
            ("mAP", "≥ 72", f"{score.mean_average_precision:.1f}"),
            ("Precision in the top ten", "≥ 86%", f"{score.precision_in_top_ten:.1f}%"),
        ],
    )
