"""What few people need to change, folded away."""

from __future__ import annotations

from pathlib import Path
from typing import Any

from qgis.core import QgsSettings
from qgis.gui import QgsCollapsibleGroupBoxBasic, QgsDoubleSpinBox, QgsFileWidget
from qgis.PyQt.QtCore import pyqtSignal
from qgis.PyQt.QtWidgets import QCheckBox, QComboBox, QFormLayout, QPushButton

from ..processing.detect_aircraft import DEVICES, GEOMETRIES

MODEL_SETTING = "planesight/model"


class Options(QgsCollapsibleGroupBoxBasic):
    detector_changed = pyqtSignal()

    def __init__(self) -> None:
        super().__init__("Options")
        self.shape = QComboBox()
        self.shape.addItems(GEOMETRIES.values())
        self.pixel_size = QgsDoubleSpinBox()
        self.pixel_size.setRange(0, 10)
        self.pixel_size.setSingleStep(0.05)
        self.pixel_size.setSuffix(" m")
        self.pixel_size.setClearValue(0, "From the layer")
        self.pixel_size.setToolTip("The ground size of a pixel, for a picture that does not say")
        self.model = QgsFileWidget()
        self.model.setFilter("PlaneSight models (*.safetensors)")
        self.model.lineEdit().setPlaceholderText("Built in")
        self.model.setFilePath(QgsSettings().value(MODEL_SETTING, ""))
        self.model.setToolTip("A model from the algorithm Train detector")
        self.device = QComboBox()
        self.device.addItems(DEVICES.values())
        self.exhaustive = QCheckBox("Look closely everywhere")
        self.exhaustive.setToolTip("Runs the full detector on every tile: several times slower")
        self.backend_button = QPushButton("Set up again…")

        form = QFormLayout(self)
        form.addRow("Shape", self.shape)
        form.addRow("Pixel size", self.pixel_size)
        form.addRow("Model", self.model)
        form.addRow("Device", self.device)
        form.addRow("Backend", self.backend_button)
        form.addRow(self.exhaustive)
        self.setFlat(True)
        self.setCollapsed(True)
        self.model.fileChanged.connect(self._remember_model)
        self.device.currentIndexChanged.connect(self.detector_changed)

    def detector(self) -> dict[str, Any]:
        """The model and device, as the worker takes them."""
        model = self.model.filePath()
        return {
            "model": Path(model) if model else None,
            "device": list(DEVICES)[self.device.currentIndex()],
        }

    def parameters(self) -> dict[str, Any]:
        """The options, as the algorithm takes them."""
        return {
            "GEOMETRY": self.shape.currentIndex(),
            "GSD": self.pixel_size.value() or None,
            "MODEL": self.model.filePath() or None,
            "DEVICE": self.device.currentIndex(),
            "EXHAUSTIVE": self.exhaustive.isChecked(),
        }

    def _remember_model(self, path: str) -> None:
        if not path or Path(path).is_file():  # the signal also fires for each letter typed
            QgsSettings().setValue(MODEL_SETTING, path)
            self.detector_changed.emit()
