"""Lists the algorithms under the id `planesight`."""

from qgis.core import QgsProcessingProvider
from qgis.PyQt.QtGui import QIcon

from .. import ICON_PATH
from .detect_aircraft import DetectAircraft

ALGORITHMS = (DetectAircraft,)


class Provider(QgsProcessingProvider):
    def id(self) -> str:
        return "planesight"

    def name(self) -> str:
        return "PlaneSight"

    def icon(self) -> QIcon:
        return QIcon(ICON_PATH)

    def svgIconPath(self) -> str:
        return ICON_PATH

    def loadAlgorithms(self) -> None:
        for algorithm in ALGORITHMS:
            self.addAlgorithm(algorithm())
