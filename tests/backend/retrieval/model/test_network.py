import json
import subprocess
import sys

import numpy as np
import pytest
import torch
from planesight.backend.demo.airfield import draw_airfield
from planesight.backend.protocol import PlaneSightError
from planesight.backend.retrieval.model import base
from planesight.backend.retrieval.model.embedder import load_embedder
from planesight.backend.retrieval.model.fitting import fit_transform
from planesight.backend.retrieval.model.layers import gabor_kernels
from planesight.backend.retrieval.model.losses import Classifier
from planesight.backend.retrieval.model.manifest import (
    HEADER_KEY,
    SHIPPED_RETRIEVER,
    Design,
    read_manifest,
)
from planesight.backend.retrieval.model.scoring import score_euclidean
from planesight.backend.retrieval.model.split import SplitTransform
from planesight.backend.retrieval.model.transform import Transform
from planesight.backend.retrieval.model.weights import load_network, new_network
from safetensors.numpy import save_file
from safetensors.torch import load_file
from torchvision.models import resnet50


def blotches(count, side_px):
    coarse = np.random.default_rng(0).integers(0, 256, (count, side_px // 8, side_px // 8, 3))
    return coarse.astype(np.uint8).repeat(8, 1).repeat(8, 2)


def test_a_new_network_gives_what_the_pretrained_resnet_gives():
    plain = resnet50().eval()
    plain.load_state_dict(load_file(base.base_weights()))
    plain.fc = torch.nn.Identity()
    network, pictures = new_network(Design()).eval(), torch.from_numpy(blotches(2, 64))
    with torch.no_grad():
        expected = plain((pictures.permute(0, 3, 1, 2) - network.mean) / network.std)
        torch.testing.assert_close(network(pictures), expected, atol=2e-3, rtol=1e-3)


def test_each_gabor_kernel_answers_most_to_stripes_of_its_own_angle():
    kernels, (y, x) = gabor_kernels(64), np.mgrid[-1:2, -1:2]
    assert kernels.shape == (64, 1, 3, 3)
    for number, angle in enumerate(np.radians([0, 45, 90, 135])):
        stripes = np.cos(2 * np.pi * (x * np.cos(angle) + y * np.sin(angle)) / 3)
        assert (kernels[:4, 0].numpy() * stripes).sum((1, 2)).argmax() == number


@pytest.mark.parametrize(("shape", "count"), [((), 137_109), ((1, 256), 542_357)])
def test_the_transforms_have_the_papers_parameters_with_21_classes(shape, count):
    parts = [*SplitTransform(*shape).parameters(), *Classifier(64, 21, 1).parameters()]
    assert sum(part.numel() for part in parts) == count


def test_the_engine_and_the_numpy_transform_agree_with_the_pytorch_definition():
    embedder = load_embedder(device="cpu")
    # Coloured noise would blow this network's activations up, in any precision.
    airfield, side = np.asarray(draw_airfield()[0]), embedder.side_px
    pictures = np.stack([airfield[top:, 600:][:side, :side] for top in (100, 450, 700)])
    with torch.no_grad():
        features = load_network(SHIPPED_RETRIEVER).eval()(torch.from_numpy(pictures))
        vectors = SplitTransform().load(embedder.transform)(features).numpy()
    stored = Transform.from_bytes(embedder.transform.to_bytes())
    np.testing.assert_allclose(stored(features.numpy()), vectors, atol=1e-5)
    assert (stored(embedder.features(pictures)) * vectors).sum(1).min() > 0.98

    later = (
        "import sys, numpy; from planesight.backend.retrieval.model.embedder import load_embedder;"
        "e = load_embedder(device='cpu');"
        "e.query_features(numpy.zeros((e.side_px, e.side_px, 3), 'uint8'));"
        "assert 'torch' not in sys.modules"
    )
    subprocess.run([sys.executable, "-c", later], check=True)


def test_the_shipped_model_is_trained_small_and_described_beside_it():
    manifest = read_manifest(SHIPPED_RETRIEVER)
    assert SHIPPED_RETRIEVER.stat().st_size <= 12_000_000
    assert manifest.recipe["steps"] and "non-commercial" in manifest.terms
    assert SHIPPED_RETRIEVER.with_suffix(".json").read_text().strip() == manifest.to_json()


@pytest.mark.parametrize(
    ("header", "message"),
    [
        ({HEADER_KEY: json.dumps({"format_version": 2})}, "format 2.*Upgrade"),
        ({"planesight_detector": "{}"}, "not a PlaneSight retriever"),
    ],
)
def test_a_newer_or_another_kind_of_model_is_refused(tmp_path, header, message):
    save_file({"x": np.zeros(1)}, tmp_path / "m.safetensors", header)
    with pytest.raises(PlaneSightError, match=message):
        load_embedder(tmp_path / "m.safetensors")


def test_the_base_comes_from_a_named_folder_and_only_if_it_is_the_right_file(tmp_path, monkeypatch):
    right = base.base_weights()
    monkeypatch.setenv("PLANESIGHT_CACHE", str(tmp_path / "cache"))
    monkeypatch.delenv(base.FOLDER_VARIABLE, raising=False)
    assert base.fetch_base(right.parent) == base.base_weights() != right

    monkeypatch.setenv(base.FOLDER_VARIABLE, str(tmp_path))
    with pytest.raises(PlaneSightError, match="cannot be read"):
        base.base_weights()
    (tmp_path / base.FILE_NAME).write_bytes(b"half a download")
    with pytest.raises(PlaneSightError, match="damaged"):
        base.base_weights()


def test_fitting_brings_together_unseen_members_of_the_classes():
    rng, labels = np.random.default_rng(0), np.arange(300) % 3
    features = np.abs(rng.normal(size=(300, 2048)) + 0.4 * rng.normal(size=(3, 2048))[labels] + 1)
    classes, before = labels.astype(str), load_embedder().transform
    after = fit_transform(before, features[:150], list(classes[:150]))
    was, now = (
        score_euclidean(each(features[150:]), classes[150:], np.arange(150))
        for each in (before, after)
    )
    assert now.mean_average_precision > max(95, was.mean_average_precision)
    with pytest.raises(PlaneSightError, match="two classes"):
        fit_transform(before, features[:2], ["one", "one"])
