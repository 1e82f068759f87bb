"""Run by the QGIS desktop: a click, then unloading and reloading the plugin, then quitting."""

import os
import sys

from in_desktop import detect, drive, report, wait_until
from qgis import utils
from qgis.core import QgsApplication
from qgis.PyQt.QtWidgets import QDockWidget


def session(dock):
    utils.iface.addRasterLayer(os.environ["IMAGE"], "Airfield")
    detect(dock)
    dock.detect_tab.result.current.write_draft(os.environ["OUT"])
    worker_ids = [sys.modules["planesight.plugin.worker_client"].WORKER.process_id]

    dock.detect_tab.runner.button.click()
    assert utils.unloadPlugin("planesight")
    wait_until(lambda: not QgsApplication.taskManager().count(), 60)
    assert not os.path.exists(f"/proc/{worker_ids[0]}")
    assert QgsApplication.processingRegistry().providerById("planesight") is None
    assert utils.iface.mainWindow().findChild(QDockWidget, "PlaneSightDock") is None

    assert utils.loadPlugin("planesight") and utils.startPlugin("planesight")
    dock = utils.plugins["planesight"].dock
    dock.setUserVisible(True)
    detect(dock)
    worker_ids.append(sys.modules["planesight.plugin.worker_client"].WORKER.process_id)
    report(worker_ids)
    dock.detect_tab.runner.button.click()  # and QGIS quits in mid-job


drive(session)
