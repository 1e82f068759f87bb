"""What QGIS loads: the Processing provider, the dock and its button."""

from __future__ import annotations

from typing import Any

from qgis import processing, utils
from qgis.core import QgsApplication
from qgis.gui import QgisInterface
from qgis.PyQt import sip
from qgis.PyQt.QtCore import QModelIndex, Qt
from qgis.PyQt.QtGui import QIcon

from . import ICON_PATH
from .dock.dock import Dock
from .dock.next_steps import make_way_for_changes
from .processing.provider import Provider
from .worker_client import WORKER


class PlaneSightPlugin:
    """`qgis_process` gives no interface, and calls only `initProcessing`."""

    def __init__(self, iface: QgisInterface) -> None:
        self._iface = iface
        self._provider: Provider | None = None
        self.dock: Dock | None = None
        self.dialog: Any = None

    def initProcessing(self) -> None:
        if self._provider is None:
            self._provider = Provider()
            QgsApplication.processingRegistry().addProvider(self._provider)

    def initGui(self) -> None:
        self.initProcessing()
        iface = self._iface
        dock = self.dock = Dock(iface.mapCanvas(), iface.mainWindow())
        iface.addDockWidget(Qt.DockWidgetArea.RightDockWidgetArea, dock)
        iface.currentLayerChanged.connect(dock.follow)
        dock.table_requested.connect(iface.showAttributeTable)
        dock.dialog_requested.connect(self._open_dialog)
        dock.follow(iface.activeLayer())
        dock.action.setIcon(QIcon(ICON_PATH))
        iface.addToolBarIcon(dock.action)
        iface.addPluginToRasterMenu(dock.windowTitle(), dock.action)

    def _open_dialog(self, algorithm_id: str, parameters: dict[str, Any]) -> None:
        if "processing" not in utils.plugins:  # whose dialogs these are
            advice = "Enable Processing under Plugins > Manage and Install Plugins."
            self._iface.messageBar().pushWarning("PlaneSight", advice)
            return
        # Or the output would go beside the selected layer, into a group that may be unchecked.
        self._iface.layerTreeView().setCurrentIndex(QModelIndex())
        self.dialog = processing.createAlgorithmDialog(algorithm_id, parameters)
        if algorithm_id == "planesight:comparedates":
            self.dialog.algorithmFinished.connect(make_way_for_changes)
        self.dialog.show()

    def unload(self) -> None:
        if dock := self.dock:
            self._iface.currentLayerChanged.disconnect(dock.follow)
            self._iface.removeToolBarIcon(dock.action)
            self._iface.removePluginRasterMenu(dock.windowTitle(), dock.action)
            dock.shut_down()
            self._iface.removeDockWidget(dock)
            sip.delete(dock)  # at once: QGIS may reload the plugin before a deferred deletion
            self.dock = None
        WORKER.stop()
        if self._provider is not None and not sip.isdeleted(self._provider):
            QgsApplication.processingRegistry().removeProvider(self._provider)
        self._provider = None
