"""What the detector, the sifter and the scout are trained to lower."""

import torch
from torch import Tensor
from torch.nn.functional import binary_cross_entropy_with_logits, smooth_l1_loss
from torch.nn.utils.rnn import pad_sequence
from torchvision.models.detection.roi_heads import fastrcnn_loss
from torchvision.ops import sigmoid_focal_loss

from ..models.config import CHIP_PX, PLACE_IN_CHIP_PX, SCOUT_STRIDE_PX, WINDOW_PX
from ..models.devices import fast_precision
from ..models.ms_densenet import MSDenseNet
from ..models.pose import encode_poses
from ..models.scout import TYPICAL_SIZE_PX, Scout
from ..models.sifter import Sifter
from .batches import Batch


def sample_sparingly(model: MSDenseNet) -> None:
    """Cut the paper's samples, which are meant for 1024 px tiles, to what a small crop holds."""
    model.rpn._pre_nms_top_n["training"] = 40
    model.rpn._post_nms_top_n["training"] = 9
    model.rpn.fg_bg_sampler.batch_size_per_image = 96
    model.rpn.proposal_matcher.high_threshold = 0.6
    model.roi_heads.fg_bg_sampler.batch_size_per_image = 9
    model.roi_heads.fg_bg_sampler.positive_fraction = 0.6


def detector_loss(model: MSDenseNet, batch: Batch) -> tuple[Tensor, list[float]]:
    """The loss, and for each image the highest score that was given to mere ground."""
    with fast_precision(batch.images.device, training=True):
        images, levels = model.pyramid(batch.images)
    levels = {name: level.float().contiguous() for name, level in levels.items()}
    targets = [
        {"boxes": boxes, "labels": boxes.new_ones(len(boxes), dtype=torch.int64)}
        for boxes in batch.boxes
    ]
    proposals, rpn_losses = model.rpn(images, levels, targets)
    if batch.images.shape[1] <= WINDOW_PX:
        # These are what a close look judges, however little the RPN thinks of them.
        with torch.no_grad():
            central = model.central_proposals(images, list(levels.values()))
        proposals = [torch.cat(pair) for pair in zip(proposals, central, strict=True)]
    heads = model.roi_heads
    proposals, _, labels, shifts = heads.select_training_samples(proposals, targets)
    pooled = heads.box_roi_pool(levels, proposals, images.image_sizes)
    classes, deltas = heads.box_predictor(heads.box_head(pooled))
    class_loss, box_loss = fastrcnn_loss(classes, deltas, labels, shifts)
    loss = sum(rpn_losses.values()) + class_loss + box_loss
    if model.config.looks_closely:
        loss = loss + 0.5 * class_loss + _pose_loss(model, levels["p2"], batch)

    mistaken = classes.detach().softmax(dim=1)[:, 1] * (torch.cat(labels) == 0)
    by_image = pad_sequence(list(mistaken.split([len(each) for each in labels])))
    return loss, by_image.amax(dim=0).tolist()


def _pose_loss(model: MSDenseNet, p2: Tensor, batch: Batch) -> Tensor:
    boxes, poses = torch.cat(batch.boxes), torch.cat(batch.poses)
    owners = torch.cat([each.new_full((len(each),), n) for n, each in enumerate(batch.boxes)])
    known = poses[:, 0].isfinite() & (poses[:, 2:4].amax(dim=1) > 28)
    boxes, poses, owners = boxes[known], poses[known], owners[known]
    # The head will be given the detector's boxes, which are a little off.
    boxes = boxes + torch.randn_like(boxes) * 0.04 * (boxes[:, 2:] - boxes[:, :2]).repeat(1, 2)
    errors = smooth_l1_loss(
        model.pose(p2, owners, boxes), encode_poses(poses, boxes), reduction="none", beta=0.1
    )
    weights = errors.new_tensor([0.4, 0.4, 0.6, 0.6, 0.15, 0.15, 0.15, 0.15])
    return (errors @ weights).sum() / max(len(boxes), 4)


def sifter_loss(sifter: Sifter, batch: Batch) -> Tensor:
    """A chip should pass if its place is roughly an aircraft, and say how it is off."""
    with fast_precision(batch.images.device, training=True):
        guesses = sifter(batch.images)
    middles, sizes = _middles_and_sizes(batch)
    offsets, growths = (middles - CHIP_PX / 2) / PLACE_IN_CHIP_PX, (sizes / PLACE_IN_CHIP_PX).log()
    errors = torch.cat([offsets, growths[..., None]], dim=2)
    misfit, nearest = (errors.abs() / errors.new_tensor([0.3, 0.3, 0.5])).amax(dim=2).min(dim=1)
    fits, is_clear = misfit < 1, (misfit < 1) | (misfit > 1.3)
    passing = binary_cross_entropy_with_logits(guesses[is_clear, 0], fits[is_clear].float())
    wanted = errors[torch.arange(len(errors), device=errors.device), nearest][fits]
    framing = smooth_l1_loss(guesses[fits, 1:], wanted, reduction="sum", beta=0.05)
    return passing + 0.5 * framing / max(len(wanted), 8)


def scout_loss(scout: Scout, batch: Batch) -> Tensor:
    """Cells at an aircraft's middle should fire and describe it; those round them may do either."""
    with fast_precision(batch.images.device, training=True):
        guesses = scout(batch.images)
    steps = torch.arange(guesses.shape[-1], device=guesses.device)
    cells = (torch.cartesian_prod(steps, steps).flip(1) + 0.5) * SCOUT_STRIDE_PX
    guesses = guesses.float().flatten(2).transpose(1, 2)

    middles, sizes = _middles_and_sizes(batch)
    distance, nearest = torch.cdist(cells[None], middles, p=torch.inf).min(dim=2)
    offset = middles.gather(1, nearest[..., None].expand(-1, -1, 2)) - cells
    size = sizes.gather(1, nearest)

    fires = (distance <= (0.15 * size).clamp(min=SCOUT_STRIDE_PX / 2)) & (size > 9) & (size < 56)
    near = distance < (0.28 * size).clamp(min=SCOUT_STRIDE_PX)
    focal = sigmoid_focal_loss(guesses[..., 0], fires.float(), alpha=0.5, gamma=1.5)
    wanted = torch.cat([offset / SCOUT_STRIDE_PX, (size / TYPICAL_SIZE_PX).log()[..., None]], dim=2)
    errors = smooth_l1_loss(guesses[..., 1:], wanted, reduction="none", beta=0.1)
    describing = (errors @ errors.new_tensor([0.1, 0.1, 0.5]))[near & (size < 72)]
    loss: Tensor = 2 * focal[fires | ~near].sum() / fires.sum().clamp(min=8)
    return loss + describing.sum() / max(len(describing), 8)


def _middles_and_sizes(batch: Batch) -> tuple[Tensor, Tensor]:
    """Those of each image's aircraft, filled up with some that are far outside it."""
    nowhere = batch.boxes[0].new_tensor([[-999, -999, -990, -990]])
    boxes = pad_sequence([torch.cat([each, nowhere]) for each in batch.boxes], True, -999)
    sizes = (boxes[..., 2:] - boxes[..., :2]).amax(dim=2).clamp(min=1)
    return (boxes[..., :2] + boxes[..., 2:]) / 2, sizes
