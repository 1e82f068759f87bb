import json

import numpy as np
import pytest
from planesight.backend.models.manifest import HEADER_KEY, SHIPPED_DETECTOR, read_manifest
from planesight.backend.models.weights import load_model
from planesight.backend.protocol import PlaneSightError
from safetensors.numpy import save_file


def model_file(folder, **changes):
    manifest = json.loads(read_manifest(SHIPPED_DETECTOR).to_json()) | changes
    path = folder / "other.safetensors"
    save_file({"weight": np.zeros(1)}, path, {HEADER_KEY: json.dumps(manifest)})
    return path


def test_the_shipped_model_is_ms_densenet_65_within_its_share_of_the_zip():
    manifest = read_manifest(SHIPPED_DETECTOR)
    assert manifest.config.depth == 65
    assert "non-commercial" in manifest.terms
    assert SHIPPED_DETECTOR.stat().st_size <= 10_000_000


def test_the_manifest_beside_the_shipped_model_is_the_one_inside_it():
    beside = json.loads(SHIPPED_DETECTOR.with_suffix(".json").read_text())
    assert beside == json.loads(read_manifest(SHIPPED_DETECTOR).to_json())


def test_a_later_format_asks_for_an_upgrade(tmp_path):
    with pytest.raises(PlaneSightError, match="format 2.*Upgrade"):
        read_manifest(model_file(tmp_path, format_version=2))


def test_weights_that_do_not_fit_their_manifest_are_refused(tmp_path):
    with pytest.raises(PlaneSightError, match="do not match"):
        load_model(model_file(tmp_path))


def test_files_that_are_not_our_models_are_refused_by_name(tmp_path):
    foreign, cut, text = (tmp_path / name for name in ("foreign", "cut", "text"))
    save_file({"weight": np.zeros(1)}, foreign)
    cut.write_bytes(SHIPPED_DETECTOR.read_bytes()[:100_000])
    text.write_text("weights")
    for path in foreign, cut, text, tmp_path:
        with pytest.raises(PlaneSightError, match=f"{path.name}: not a PlaneSight detector"):
            read_manifest(path)
    with pytest.raises(PlaneSightError, match="absent: no such model"):
        read_manifest(tmp_path / "absent")
