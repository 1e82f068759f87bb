import torch
from planesight.backend.engines.int8 import round_to_int8
from planesight.backend.models.ranges import keep_ranges, recording_ranges
from torch import nn


def test_a_faint_channel_survives_rounding_beside_a_strong_one():
    torch.manual_seed(0)
    strengths = torch.tensor([50.0, 1, 1, 1, 5, 1]).view(6, 1, 1)
    network = nn.Sequential(nn.Conv2d(6, 4, 3, padding=1)).requires_grad_(False)
    network[0].weight /= strengths
    keep_ranges(network[0], 6)
    with recording_ranges(network):
        network(torch.rand(4, 6, 16, 16) * strengths)
    maps = torch.rand(1, 6, 16, 16) * strengths
    exact = network(maps)

    round_to_int8(network)

    assert 0 < (network(maps) - exact).std() < 0.03 * exact.std()


def test_a_layer_whose_ranges_were_never_recorded_is_left_alone():
    network = nn.Sequential(conv := nn.Conv2d(6, 4, 3))
    keep_ranges(conv, 6)
    round_to_int8(network)
    assert network[0] is conv
