"""MS-DenseNet (Wang et al. 2019): a Faster R-CNN on a compact DenseNet's feature pyramid."""

import torch
from torch import Tensor, nn
from torchvision.models.detection.anchor_utils import AnchorGenerator
from torchvision.models.detection.faster_rcnn import FastRCNNPredictor, TwoMLPHead
from torchvision.models.detection.image_list import ImageList
from torchvision.models.detection.roi_heads import RoIHeads
from torchvision.models.detection.rpn import (
    RegionProposalNetwork,
    RPNHead,
    concat_box_prediction_layers,
)
from torchvision.ops import MultiScaleRoIAlign, roi_align

from .backbone import DensePyramid
from .config import DetectorConfig
from .pose import FINEST_STRIDE_PX, PoseHead, decode_poses
from .ranges import keep_ranges
from .scout import Scout
from .sifter import Sifter

LEVELS = ("p2", "p3", "p4", "p5", "p6")
ANCHOR_SIDES_PX = (16, 32, 64, 128, 256)
ANCHOR_RATIOS = (0.5, 1.0, 2.0)
POOLED_SIDE = 7
POOLING_SAMPLES = 2
PROPOSALS_A_WINDOW = 3
CENTRE_REACH_PX = 16
"""How far from a window's centre its aircraft may lie."""
SAME_BOX_PX = 8


class MSDenseNet(nn.Module):
    """The detector's parts, and the two ways to run them on 8-bit images (N, H, W, 3)."""

    mean: Tensor
    deviation: Tensor

    def __init__(self, config: DetectorConfig) -> None:
        super().__init__()
        self.config = config
        channels = config.pyramid_channels
        for name, values in ("mean", (0.485, 0.456, 0.406)), ("deviation", (0.229, 0.224, 0.225)):
            self.register_buffer(name, 255 * torch.tensor(values).view(3, 1, 1), persistent=False)
        self.backbone = DensePyramid(config.depth, channels)
        self.rpn = RegionProposalNetwork(
            AnchorGenerator([(side,) for side in ANCHOR_SIDES_PX], [ANCHOR_RATIOS] * len(LEVELS)),
            RPNHead(channels, len(ANCHOR_RATIOS)),
            fg_iou_thresh=0.7,
            bg_iou_thresh=0.3,
            batch_size_per_image=256,
            positive_fraction=0.5,
            pre_nms_top_n={"training": 12000, "testing": 1000},
            post_nms_top_n={"training": 2000, "testing": 1000},
            nms_thresh=0.7,
        )
        self.roi_heads = RoIHeads(
            MultiScaleRoIAlign(list(LEVELS[:-1]), POOLED_SIDE, POOLING_SAMPLES),
            TwoMLPHead(channels * POOLED_SIDE**2, config.head_width),
            FastRCNNPredictor(config.head_width, num_classes=2),
            fg_iou_thresh=0.5,
            bg_iou_thresh=0.5,
            batch_size_per_image=512,
            positive_fraction=0.25,
            bbox_reg_weights=None,
            score_thresh=0.0,
            nms_thresh=1.0,
            detections_per_img=1000,
        )
        if config.looks_closely:
            self.scout = Scout()
            self.sifter = Sifter()
            self.pose = PoseHead(channels)
            # The others are given signed values, or give answers that need every digit.
            rounded = (
                *_convolutions(self.scout)[:-1],
                *_convolutions(self.sifter)[1:-1],
                *_convolutions(self.backbone.features)[1:],
            )
            for conv in rounded:
                keep_ranges(conv, conv.in_channels)

    def pyramid(self, images: Tensor) -> tuple[ImageList, dict[str, Tensor]]:
        """The normalised images and their levels, as torchvision's heads want them."""
        batch = (images.permute(0, 3, 1, 2).float() - self.mean) / self.deviation
        sizes = [(batch.shape[2], batch.shape[3])] * batch.shape[0]
        return ImageList(batch, sizes), dict(zip(LEVELS, self.backbone(batch), strict=True))

    def survey(self, tiles: Tensor) -> list[Tensor]:
        """Every box in each tile, unsuppressed: (boxes, 5) of logit, left, top, right, bottom."""
        batch, levels = self.pyramid(tiles)
        levels = {name: level.float() for name, level in levels.items()}
        # Half precision is too coarse for coordinates on a whole tile.
        with torch.autocast(tiles.device.type, enabled=False):
            proposals, _ = self.rpn(batch, levels)
            pooled = self.roi_heads.box_roi_pool(levels, proposals, batch.image_sizes)
            logits, boxes = self._judge(pooled, torch.cat(proposals))
        judged = torch.cat([logits[:, None], boxes], dim=1)
        return list(judged.split([len(each) for each in proposals]))

    def look(self, windows: Tensor) -> Tensor:
        """Judge the centre of each window: (N, 11), in the columns that `views` names.

        Every shape is fixed by the batch's, so that this exports as one static graph.
        """
        batch, levels = self.pyramid(windows)
        proposals = self.central_proposals(batch, list(levels.values()))
        # Boxes that fit in a window are all small enough to be pooled from P2.
        p2 = levels["p2"].float()
        index = torch.arange(windows.shape[0], dtype=torch.float32, device=windows.device)
        owners = index[:, None, None].expand(-1, PROPOSALS_A_WINDOW, 1)
        rois = torch.cat([owners, proposals], dim=2).flatten(0, 1)
        pooled = roi_align(p2, rois, POOLED_SIDE, 1 / FINEST_STRIDE_PX, POOLING_SAMPLES)
        logits, boxes = self._judge(pooled, rois[:, 1:])
        logits = logits.view(-1, PROPOSALS_A_WINDOW, 1)
        boxes = boxes.view(-1, PROPOSALS_A_WINDOW, 4)
        # The mean of two neighbours' boxes would be a third aircraft, between them.
        astray_px = (boxes - boxes[:, :1]).abs().amax(dim=2, keepdim=True) - SAME_BOX_PX
        trust = (logits - 4 * astray_px.clamp(min=0)).softmax(dim=1)
        box = (boxes * trust).sum(dim=1)
        pose = decode_poses(self.pose(p2, index, box), box)
        return torch.cat([(logits * trust).sum(dim=1), box, pose], dim=1)

    def central_proposals(self, batch: ImageList, levels: list[Tensor]) -> Tensor:
        """The best few proposals at the centre of each window: (N, proposals, 4)."""
        count, side_px = len(batch.image_sizes), int(batch.image_sizes[0][0])
        objectness, deltas = concat_box_prediction_layers(*self.rpn.head(levels))
        first = ImageList(batch.tensors[:1], batch.image_sizes[:1])
        anchors = self.rpn.anchor_generator(first, [level[:1].float() for level in levels])[0]
        off_centre = ((anchors[:, :2] + anchors[:, 2:] - side_px) / 2).abs().amax(dim=1)
        # A neighbour parked wing to wing must not answer for the place in the middle.
        merit = objectness.float().view(count, -1) - (off_centre - CENTRE_REACH_PX).clamp(min=0) * 4
        best = merit.topk(PROPOSALS_A_WINDOW, dim=1).indices
        deltas = deltas.float().view(count, -1, 4).gather(1, best[..., None].expand(-1, -1, 4))
        boxes: Tensor = self.rpn.box_coder.decode_single(
            deltas.flatten(0, 1), anchors[best.flatten()]
        )
        return boxes.clamp(0, side_px).view(count, PROPOSALS_A_WINDOW, 4)

    def _judge(self, pooled: Tensor, proposals: Tensor) -> tuple[Tensor, Tensor]:
        classes, deltas = self.roi_heads.box_predictor(self.roi_heads.box_head(pooled))
        boxes = self.roi_heads.box_coder.decode_single(deltas[:, 4:].float(), proposals)
        return classes[:, 1].float() - classes[:, 0].float(), boxes


def _convolutions(network: nn.Module) -> list[nn.Conv2d]:
    return [layer for layer in network.modules() if isinstance(layer, nn.Conv2d)]
