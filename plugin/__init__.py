"""Everything that runs inside QGIS. Of the backend it imports only `protocol`."""

from pathlib import Path

PLUGIN_FOLDER = Path(__file__).resolve().parents[1]
RESOURCES = PLUGIN_FOLDER / "resources"
ICON_PATH = str(RESOURCES / "icons" / "planesight.svg")
