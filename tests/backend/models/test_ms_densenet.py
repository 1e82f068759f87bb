import pytest
import torch
from planesight.backend.models.backbone import DensePyramid
from planesight.backend.models.config import DENSE_BLOCKS, preset_config
from planesight.backend.models.ms_densenet import MSDenseNet
from planesight.backend.models.pose import decode_poses, encode_poses
from torch import nn
from torchvision.models import densenet121


@pytest.mark.parametrize("depth", DENSE_BLOCKS)
def test_each_variant_has_as_many_layers_as_its_name(depth):
    features = DensePyramid(depth, 8).features
    classifier = 1
    assert sum(isinstance(each, nn.Conv2d) for each in features.modules()) + classifier == depth


def test_the_paper_preset_has_its_pyramid_and_fifteen_anchors():
    model = MSDenseNet(preset_config("paper")).eval()
    with torch.no_grad():
        _, levels = model.pyramid(torch.zeros(1, 128, 128, 3, dtype=torch.uint8))
    assert [level.shape[1:] for level in levels.values()] == [
        (256, n, n) for n in (32, 16, 8, 4, 2)
    ]
    assert model.rpn.anchor_generator.sizes == [(16,), (32,), (64,), (128,), (256,)]
    assert sum(model.rpn.anchor_generator.num_anchors_per_location()) == 15
    assert not hasattr(model, "scout")


def test_a_cut_down_backbone_keeps_each_weight_with_its_own_channel():
    full = densenet121().state_dict()
    backbone = DensePyramid(65, 8)
    backbone.inherit(full)
    name = "denseblock3.denselayer2.conv1.weight"
    kept, source = backbone.features.state_dict()[name], full[f"features.{name}"]
    # 208 of the transition's 256 channels remain, and the first layer's 32 follow them.
    assert torch.equal(kept, torch.cat([source[:, :208], source[:, 256:288]], dim=1))


def test_poses_survive_encoding_at_every_heading():
    headings = torch.arange(0.05, 6.28, 0.3)
    poses = torch.tensor([50.0, 44, 40, 36, 0]).repeat(len(headings), 1)
    poses[:, 4] = headings
    boxes = torch.tensor([30.0, 20, 72, 66]).repeat(len(poses), 1)
    decoded = decode_poses(encode_poses(poses, boxes), boxes)
    decoded[:, 4] %= 2 * torch.pi
    torch.testing.assert_close(decoded[:, :5], poses, atol=1e-4, rtol=0)
