"""Times the Similar tab in the real desktop: `time_search.py GALLERY IMAGE` prints seconds.

The time runs from the end of a drag until the thumbnails are painted, with a warm worker.
"""

import os
import statistics
import sys
import time
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

DRAGS = 7


def time_drags(dock: Any) -> None:
    """Runs inside QGIS."""
    from in_desktop import report, wait_for_map, wait_until
    from qgis.core import QgsRectangle
    from qgis.utils import iface

    tab, canvas = dock.similar_tab, iface.mapCanvas()
    extent = iface.addRasterLayer(os.environ["IMAGE"], "Imagery").extent()
    dock.tabs.setCurrentWidget(tab)
    tab.gallery.use(Path(os.environ["GALLERY"]))
    tab.runner.button.click()

    def drag(number: int) -> float:
        left, bottom = extent.xMinimum() + 40 * number, extent.center().y()
        wait_for_map()
        started_s = time.perf_counter()
        canvas.mapTool().extentChanged.emit(QgsRectangle(left, bottom, left + 200, bottom + 160))
        wait_until(lambda: not tab.runner.is_busy)
        tab.results.list.repaint()
        if tab.runner.error.text():
            raise RuntimeError(tab.runner.error.text())
        return time.perf_counter() - started_s

    report(statistics.median([drag(number) for number in range(DRAGS + 1)][1:]))


def main(gallery: str, image: str) -> None:
    from desktop import install_plugin, run_desktop

    with TemporaryDirectory() as folder:
        variables = {"GALLERY": os.path.abspath(gallery), "IMAGE": os.path.abspath(image)}
        print(*run_desktop(install_plugin(Path(folder)), Path(__file__), variables))


if "qgis" in sys.modules:
    from in_desktop import drive

    drive(time_drags)
else:
    main(*sys.argv[1:])
