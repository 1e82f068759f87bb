"""Everything that runs outside QGIS: imagery, models, detection and training.

The public names are imported on first use, so that QGIS and `planesight --help` pay for none.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from .detection.job import DetectionSummary as DetectionSummary
    from .detection.job import detect as detect
    from .diagnosis import Diagnosis as Diagnosis
    from .diagnosis import doctor as doctor
    from .evaluation.job import evaluate_detector as evaluate_detector
    from .imagery.area import Area as Area
    from .imagery.source import Source as Source
    from .learning import train_detector as train_detector
    from .protocol import Cancelled as Cancelled
    from .protocol import PlaneSightError as PlaneSightError

_MODULES = {
    "Area": ".imagery.area",
    "Cancelled": ".protocol",
    "DetectionSummary": ".detection.job",
    "Diagnosis": ".diagnosis",
    "PlaneSightError": ".protocol",
    "Source": ".imagery.source",
    "detect": ".detection.job",
    "doctor": ".diagnosis",
    "evaluate_detector": ".evaluation.job",
    "train_detector": ".learning",
}


def __getattr__(name: str) -> Any:
    if name not in _MODULES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(_MODULES[name], __name__), name)
