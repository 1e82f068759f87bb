"""PlaneSight: find aircraft in overhead imagery.

This folder is both the QGIS plugin and the Python package `planesight`.
"""

from typing import Any


def classFactory(iface: Any) -> Any:
    """QGIS's entry point. The import waits until now because only QGIS has `qgis`."""
    from .plugin.main import PlaneSightPlugin

    return PlaneSightPlugin(iface)
