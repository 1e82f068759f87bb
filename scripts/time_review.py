"""Times the Review tab in the real desktop: `time_review.py IMAGE RESULT.gpkg` prints JSON.

Each step runs from the key until the verdict is on disk and the next find's chip is drawn.
"""

import json
import os
import sys
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

STEPS = 20


def time_keys(dock: Any) -> None:
    """Runs inside QGIS."""
    from in_desktop import press, report, tidy_window, wait_for_map, wait_until
    from qgis.utils import iface

    tab, drawn = dock.review_tab, [0.0]
    iface.mapCanvas().mapCanvasRefreshed.connect(lambda: drawn.append(time.perf_counter()))

    def timed(action: Callable[[], object]) -> tuple[float, float]:
        """Seconds until the chip is drawn, and until the map is."""
        started_s = time.perf_counter()
        action()
        wait_until(lambda: not tab.panel.chip.picture.isNull())
        chip_s = time.perf_counter() - started_s
        wait_until(lambda: drawn[-1] > started_s and not iface.mapCanvas().isDrawing())
        return chip_s, drawn[-1] - started_s

    tidy_window(dock)
    wait_until(lambda: not dock.device.text().startswith("Preparing"))
    iface.addRasterLayer(os.environ["IMAGE"], "Imagery")
    iface.addVectorLayer(os.environ["RESULT"] + "|layername=aircraft", "Aircraft", "ogr")
    wait_for_map()
    times = {"Opening the tab": [timed(lambda: dock.tabs.setCurrentIndex(1))]}
    for name, key in (("Next find", "Right"), ("Accept", "A"), ("Reject", "R"), ("Undo", "Z")):
        times[name] = [timed(partial(press, tab, key)) for _ in range(STEPS)]
    report(times)


def main(image: str, result: str) -> None:
    from desktop import install_plugin, run_desktop

    with TemporaryDirectory() as folder:
        variables = {"IMAGE": os.path.abspath(image), "RESULT": os.path.abspath(result)}
        print(json.dumps(run_desktop(install_plugin(Path(folder)), Path(__file__), variables)[0]))


if "qgis" in sys.modules:
    from in_desktop import drive

    drive(time_keys)
else:
    main(*sys.argv[1:])
