"""Lists the algorithms under the id `planesight`."""

from qgis.core import QgsProcessingProvider
from qgis.PyQt.QtGui import QIcon

from .. import ICON_PATH
from ..network import main_manager
from ..tasks import keep_task_threads
from .add_to_gallery import AddToGallery
from .compare_dates import CompareDates
from .count_aircraft import CountAircraft
from .detect_aircraft import DetectAircraft
from .evaluate_detector import EvaluateDetector
from .find_similar import FindSimilar
from .report import Report
from .train_detector import TrainDetector

ALGORITHMS = (
    DetectAircraft,
    CountAircraft,
    CompareDates,
    Report,
    AddToGallery,
    FindSimilar,
    EvaluateDetector,
    TrainDetector,
)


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
        main_manager()
        keep_task_threads()
        for algorithm in ALGORITHMS:
            self.addAlgorithm(algorithm())
