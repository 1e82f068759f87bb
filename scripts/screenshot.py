"""Photographs the real desktop on the synthetic airfield, for the README: `screenshot.py PNG`."""

import os
import sys
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any


def photograph(dock: Any) -> None:
    """Runs inside QGIS."""
    from in_desktop import detect, wait_for_map, wait_until
    from qgis.PyQt.QtCore import Qt
    from qgis.PyQt.QtWidgets import QDockWidget, QToolBar
    from qgis.utils import iface

    window = iface.mainWindow()
    window.resize(1440, 860)
    for panel in window.findChildren(QDockWidget):
        panel.setVisible(panel is dock or panel.objectName() == "Layers")
    for bar in window.findChildren(QToolBar, options=Qt.FindChildOption.FindDirectChildrenOnly):
        bar.setVisible(bar.objectName() in ("mFileToolBar", "mMapNavToolBar", "mPluginToolBar"))
    layer = iface.addRasterLayer(os.environ["IMAGE"], "Synthetic airfield")
    window.resizeDocks([window.findChild(QDockWidget, "Layers")], [200], Qt.Orientation.Horizontal)
    wait_until(lambda: dock.device.text().startswith("Runs on"))
    detect(dock)
    iface.mapCanvas().setExtent(layer.extent())
    iface.mapCanvas().zoomByFactor(0.72)
    iface.messageBar().clearWidgets()
    wait_for_map()
    window.grab().save(os.environ["PICTURE"])


def main(picture: Path) -> None:
    from desktop import install_plugin, run_desktop
    from planesight.backend.demo.airfield import write_airfield

    picture.parent.mkdir(parents=True, exist_ok=True)
    with TemporaryDirectory() as folder:
        image = Path(folder, "airfield.tif")
        write_airfield(image)
        variables = {"IMAGE": str(image), "PICTURE": str(picture.resolve())}
        run_desktop(install_plugin(Path(folder)), Path(__file__), variables)


if "qgis" in sys.modules:
    from in_desktop import drive

    drive(photograph)
else:
    main(Path(sys.argv[1]))
