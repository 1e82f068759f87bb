"""Everything that runs outside QGIS: imagery, models, detection, search and analysis.

The public names are imported on first use, so that QGIS and `planesight --help` pay for none.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from .analysis.comparing import compare as compare
    from .analysis.counting import count as count
    from .analysis.reporting import report as report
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
    from .retrieval.jobs import add_to_gallery as add_to_gallery
    from .retrieval.jobs import find_similar as find_similar
    from .retrieval.jobs import fit_gallery as fit_gallery
    from .retrieval.jobs import gallery_info as gallery_info
    from .retrieval.jobs import refresh_gallery as refresh_gallery
    from .retrieval.jobs import remove_from_gallery as remove_from_gallery
    from .retrieval.model.jobs import evaluate_retriever as evaluate_retriever
    from .retrieval.model.jobs import train_retriever as train_retriever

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
    "count": ".analysis.counting",
    "compare": ".analysis.comparing",
    "report": ".analysis.reporting",
    "train_retriever": ".retrieval.model.jobs",
    "evaluate_retriever": ".retrieval.model.jobs",
    "add_to_gallery": ".retrieval.jobs",
    "remove_from_gallery": ".retrieval.jobs",
    "refresh_gallery": ".retrieval.jobs",
    "gallery_info": ".retrieval.jobs",
    "fit_gallery": ".retrieval.jobs",
    "find_similar": ".retrieval.jobs",
}


def __getattr__(name: str) -> Any:
    if name not in _MODULES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(_MODULES[name], __name__), name)
