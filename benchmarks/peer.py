"""The peer: YOLO11n-OBB with SAHI's slicing on OpenVINO. A script for the peer's own environment.

    peer.py export FOLDER PICTURE    writes FOLDER/bf16_openvino_model and int8_openvino_model
    peer.py detect MODEL SCENE RUNS  prints each run's seconds as JSON

It is untrained, so it has no finds to suppress or write, which favours it. It runs as a careful
user would run it: a static 1024 px graph, SAHI's own overlap (205 px, enough for an airliner at
0.5 m), no extra pass over the shrunken scene, and the scene decoded on all cores.
"""

import json
import os
import shutil
import sys
import time
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

TILE_PX = 1024


def forbid_telemetry() -> None:
    """OpenVINO, NNCF and Ultralytics all report usage unless told not to before their import."""
    sys.modules["openvino_telemetry"] = None  # type: ignore[assignment]
    os.environ.update(NNCF_CI="1", YOLO_OFFLINE="true", YOLO_AUTOINSTALL="false")
    os.environ.update(YOLO_CONFIG_DIR=sys.prefix, YOLO_VERBOSE="false")


def read(scene: str) -> NDArray[np.uint8]:
    """The whole scene as (H, W, 3), decoded straight into that order."""
    import rasterio

    with rasterio.open(scene, num_threads="all_cpus") as raster:
        pixels = np.empty((*raster.shape, 3), np.uint8)
        raster.read(out=pixels.transpose(2, 0, 1))
    return pixels


def export(folder: Path, picture: str) -> None:
    """OpenVINO runs the float graph in bf16 by itself, where the processor has it."""
    import nncf  # type: ignore[import-not-found]
    import openvino
    from ultralytics import YOLO

    os.chdir(folder)
    floats = Path(YOLO("yolo11n-obb.yaml", task="obb").export(format="openvino", imgsz=TILE_PX))
    graph = next(floats.glob("*.xml"))
    corner = np.resize(read(picture)[:TILE_PX, :TILE_PX], (1, TILE_PX, TILE_PX, 3))
    samples = nncf.Dataset([corner.transpose(0, 3, 1, 2).astype(np.float32) / 255])
    model = openvino.Core().read_model(graph)
    quantised = nncf.quantize(model, samples, subset_size=1, preset=nncf.QuantizationPreset.MIXED)
    for precision in ("bf16", "int8"):
        shutil.copytree(floats, f"{precision}_openvino_model", dirs_exist_ok=True)
    openvino.save_model(quantised, Path("int8_openvino_model") / graph.name)


def detect(model_folder: str, scene: str, runs: int) -> list[float]:
    """The seconds from file to finds, for each run."""
    from sahi import AutoDetectionModel
    from sahi.predict import get_sliced_prediction

    model = AutoDetectionModel.from_pretrained(
        "ultralytics", model_folder, device="cpu", image_size=TILE_PX, task="obb"
    )
    seconds = []
    for _ in range(runs):
        start = time.perf_counter()
        get_sliced_prediction(
            read(scene), model, TILE_PX, TILE_PX, perform_standard_pred=False, verbose=0
        )
        seconds.append(time.perf_counter() - start)
    return seconds


if __name__ == "__main__":
    forbid_telemetry()
    if sys.argv[1] == "export":
        export(Path(sys.argv[2]), sys.argv[3])
    else:
        print(json.dumps(detect(sys.argv[2], sys.argv[3], int(sys.argv[4]))))
