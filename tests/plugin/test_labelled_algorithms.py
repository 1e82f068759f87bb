"""Evaluating and training from Processing, on labels that exist only in QGIS's memory."""

from collections import Counter

import pytest
from planesight.plugin.tasks import Feedback
from qgis.core import (
    QgsApplication,
    QgsFeature,
    QgsGeometry,
    QgsProcessingContext,
    QgsProcessingOutputLayerDefinition,
    QgsProcessingUtils,
    QgsProject,
    QgsRectangle,
    QgsVectorLayer,
)

from tests.plugin.helpers import UTM, centres, detect
from tests.plugin.made_results import SCORES, temporary_result

BARE_GRASS = QgsRectangle(499_620, 6_000_330, 499_640, 6_000_350)


@pytest.fixture
def labels(airfield):
    """Every find but one, and in its place a label on bare grass that is not saved yet."""
    found = detect(INPUT=str(airfield.path), GEOMETRY=1).aircraft
    layer = QgsVectorLayer(f"Polygon?crs={UTM}", "My labels", "memory")
    layer.startEditing()
    shapes = [feature.geometry() for feature in found.getFeatures()]
    for shape in [*shapes[1:], QgsGeometry.fromRect(BARE_GRASS)]:
        feature = QgsFeature()
        feature.setGeometry(shape)
        layer.addFeature(feature)
    return layer


def run(name, **parameters):
    context, feedback = QgsProcessingContext(), Feedback()
    context.setProject(QgsProject.instance())
    algorithm = QgsApplication.processingRegistry().algorithmById(f"planesight:{name}")
    outputs, _ = algorithm.run(parameters, context, feedback)
    return outputs, context, "\n".join(feedback.errors)


def test_evaluating_gives_scores_a_styled_layer_and_a_plot(airfield, labels, project, tmp_path):
    out, plot = QgsProcessingOutputLayerDefinition("TEMPORARY_OUTPUT", project), tmp_path / "pr.png"
    outputs, context, error = run(
        "evaluatedetector", INPUT=str(airfield.path), LABELS=labels, OUTPUT=out, PLOT=str(plot)
    )
    assert not error
    hits = labels.featureCount() - 1
    assert outputs["F1"] == pytest.approx(hits / (hits + 1))
    layer = QgsProcessingUtils.mapLayerFromString(outputs["OUTPUT"], context)
    outcomes = Counter(feature["outcome"] for feature in layer.getFeatures())
    assert outcomes == {"hit": hits, "miss": 1, "false find": 1}
    assert {category.value() for category in layer.renderer().categories()} == set(outcomes)
    assert centres(layer)[-1] == pytest.approx((499_630, 6_000_340))
    assert plot.read_bytes().startswith(b"\x89PNG")


def test_a_reviewed_result_is_labels_as_the_verdicts_leave_it(dock, airfield):
    result = temporary_result(str(airfield.path))
    dock.follow(result.aircraft)
    review = dock.review_tab.review
    review.decide(review.items[0], "rejected")
    inputs = {"INPUT": str(airfield.path), "LABELS": result.aircraft.id()}
    outputs, _, error = run("evaluatedetector", **inputs, OUTPUT="TEMPORARY_OUTPUT")
    assert not error and outputs["MISSES"] == len(SCORES) - 1  # They stand on the grass.


def test_a_folder_is_scored_on_the_label_files_in_it(airfield, tmp_path):
    (tmp_path / "a.tif").write_bytes(airfield.path.read_bytes())
    (tmp_path / "a.txt").write_text("40 300 80 300 80 340 40 340 plane 0")
    out = str(tmp_path / "outcomes.gpkg")
    outputs, _, error = run("evaluatedetector", FOLDER=str(tmp_path), OUTPUT=out)
    assert not error
    assert (outputs["MISSES"], outputs["FALSE_FINDS"]) == (1, len(airfield.found))
    assert QgsVectorLayer(out).featureCount() == 1 + len(airfield.found)


def test_a_message_about_labels_names_the_layer_and_the_parameter(airfield, labels):
    inputs = {"INPUT": str(airfield.path), "LABELS": labels, "OUTPUT": "TEMPORARY_OUTPUT"}
    _, _, error = run("evaluatedetector", **inputs, CLASSES="glider")
    assert error.startswith("My labels: no class is called 'glider'")


def test_training_writes_a_model_that_detects(airfield, labels, tmp_path):
    model = str(tmp_path / "mine.safetensors")
    inputs = {"INPUT": str(airfield.path), "LABELS": labels}
    outputs, _, error = run("traindetector", **inputs, STEPS=1, OUTPUT=model)
    assert not error
    assert min(outputs["F1_BEFORE"], outputs["F1_AFTER"]) > 0.6
    found = detect(INPUT=str(airfield.path), MODEL=model).aircraft
    assert {feature["model"] for feature in found.getFeatures()} == {"mine"}
