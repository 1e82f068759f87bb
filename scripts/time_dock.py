"""Times the dock in the real desktop: `time_dock.py IMAGE...` prints one JSON line an image.

Each time runs from the click until the polygons are on the map, with a warm worker.
"""

import json
import os
import sys
import time
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

QUICK_S = 5
QUICK_REPEATS = 5


def time_clicks(dock: Any) -> None:
    """Runs inside QGIS."""
    from in_desktop import detect, report, wait_for_map, wait_until
    from qgis.utils import iface

    def click() -> float:
        drawn: list[None] = []
        wait_for_map()
        started_s = time.perf_counter()
        detect(dock)
        iface.mapCanvas().mapCanvasRefreshed.connect(lambda: drawn.append(None))
        wait_until(lambda: drawn)
        return time.perf_counter() - started_s

    wait_until(lambda: dock.device.text().startswith("Runs on"))
    for image in json.loads(os.environ["IMAGES"]):
        iface.addRasterLayer(image, Path(image).stem)
        times_s = [click()]
        times_s += [click() for _ in range(QUICK_REPEATS - 1 if times_s[0] < QUICK_S else 0)]
        count = dock.detect_tab.result.current.aircraft.featureCount()
        median_s = sorted(times_s)[len(times_s) // 2]
        report({"image": image, "seconds": median_s, "all": times_s, "count": count})


def main(images: list[str]) -> None:
    from desktop import install_plugin, run_desktop

    with TemporaryDirectory() as folder:
        variables = {"IMAGES": json.dumps([os.path.abspath(image) for image in images])}
        for timing in run_desktop(install_plugin(Path(folder)), Path(__file__), variables):
            print(json.dumps(timing))


if "qgis" in sys.modules:
    from in_desktop import drive

    drive(time_clicks)
else:
    main(sys.argv[1:])
