"""The head that measures an aircraft.

A pose is centre x, centre y, length, span (pixels) and heading (radians clockwise from the top).
"""

import torch
from torch import Tensor, nn
from torchvision.ops import roi_align

FINEST_STRIDE_PX = 4
SURROUNDINGS = 1.25


class PoseHead(nn.Module):
    """Reads a square round each box from P2. A square, since stretching would bend the heading."""

    def __init__(self, channels: int) -> None:
        super().__init__()
        self.layers = nn.Sequential(
            nn.Conv2d(channels, 64, 3, stride=2),
            nn.ReLU(),
            nn.Flatten(),
            nn.Linear(64 * 5 * 5, 192),
            nn.ReLU(),
            nn.Linear(192, 8),
        )

    def forward(self, p2: Tensor, image_index: Tensor, boxes: Tensor) -> Tensor:
        centre, size = _centre_and_size(boxes)
        reach = size * (SURROUNDINGS / 2)
        squares = torch.cat([image_index[:, None], centre - reach, centre + reach], dim=1)
        pooled = roi_align(p2, squares, 11, 1 / FINEST_STRIDE_PX, sampling_ratio=1, aligned=True)
        codes: Tensor = self.layers(pooled)
        return codes.float()


def encode_poses(poses: Tensor, boxes: Tensor) -> Tensor:
    """What the head should say of these poses, seen through these boxes.

    The doubled angle gives the fuselage's axis even where nose and tail are hard to tell apart.
    """
    centre, size = _centre_and_size(boxes)
    angles = torch.cat([poses[:, 4:], 2 * poses[:, 4:]], dim=1)
    return torch.cat(
        [(poses[:, :2] - centre) / size, (poses[:, 2:4] / size).log(), angles.sin(), angles.cos()],
        dim=1,
    )


def decode_poses(codes: Tensor, boxes: Tensor) -> Tensor:
    """Poses, with a sixth column for how sure the heading is, from 0 to about 1."""
    centre, size = _centre_and_size(boxes)
    sin, sin_twice, cos, cos_twice = codes[:, 4:].unbind(1)
    axis = torch.atan2(sin_twice, cos_twice) / 2
    forwards = sin * axis.sin() + cos * axis.cos()
    heading = torch.where(forwards < 0, axis + torch.pi, axis)
    return torch.cat(
        [
            centre + codes[:, :2] * size,
            codes[:, 2:4].exp() * size,
            torch.stack([heading, forwards.abs()], dim=1),
        ],
        dim=1,
    )


def _centre_and_size(boxes: Tensor) -> tuple[Tensor, Tensor]:
    sides = boxes[:, 2:] - boxes[:, :2]
    return boxes[:, :2] + sides / 2, sides.amax(dim=1, keepdim=True).clamp(min=1)
