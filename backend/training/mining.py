"""Using the half-trained networks on the training set: to find lures, and to label poses."""

from collections import defaultdict
from collections.abc import Callable, Iterator

import numpy as np
import torch
from torch import Tensor
from torch.nn.functional import avg_pool2d, pad
from torchvision.ops import box_iou, nms

from ..models.config import AIRCRAFT_IN_WINDOW_PX, SCOUT_SHRINKS, WINDOW_PX
from ..models.devices import fast_precision
from ..models.ms_densenet import MSDenseNet
from ..models.scout import Scout
from .batches import PRIORITY, Batch, Pool
from .crops import Sheet, View, cut
from .geometry import fit_to_corners
from .pictures import Floats

LEAST_LURE_SCORE = 0.1
MOST_LURES = 40_000
BATCH_PIXELS = 2**21
TURNS = ((0.0, False), (90.0, True), (225.0, False))


@torch.inference_mode()
def find_lures(scout: Scout, pool: Pool, device: torch.device, tick: Callable[[], None]) -> Floats:
    """The places that the scout likes best among those that hold no aircraft."""
    lures = [np.empty((0, 6))]
    for numbers in _alike(pool.sheets):
        tick()
        images = torch.from_numpy(np.stack([pool.sheets[n].picture.pixels for n in numbers]))
        for number, places in zip(numbers, _scout_all_sizes(scout, images.to(device)), strict=True):
            score, x, y, size, _ = places.unbind(1)
            boxes = torch.stack([x - size / 2, y - size / 2, x + size / 2, y + size / 2], dim=1)
            kept = nms(boxes, score, 0.3)
            labelled = torch.as_tensor(pool.sheets[number].boxes, dtype=torch.float32)
            rows = places[kept[(box_iou(boxes[kept], labelled) < 0.2).all(dim=1)]].numpy()
            lures.append(np.column_stack([np.full(len(rows), number), rows[:, 1:], rows[:, 0]]))
    table = np.concatenate(lures)
    return table[np.argsort(-table[:, PRIORITY], kind="stable")[:MOST_LURES]]


def _alike(sheets: list[Sheet]) -> Iterator[list[int]]:
    """Batches of sheets of one shape.

    Where the aircraft are specks, labellers miss some, and those would become lures.
    """
    by_shape = defaultdict(list)
    for number, sheet in enumerate(sheets):
        if sheet.picture.drawn or not len(sheet.boxes) or np.median(sheet.sizes_px) > 32:
            by_shape[sheet.picture.pixels.shape[:2]].append(number)
    for (height, width), numbers in by_shape.items():
        count = max(1, BATCH_PIXELS // (height * width))
        yield from (numbers[start : start + count] for start in range(0, len(numbers), count))


def _scout_all_sizes(scout: Scout, images: Tensor) -> list[Tensor]:
    """For each image, rows of score, x, y, size and shrink."""
    found = []
    for shrink in SCOUT_SHRINKS:
        height, width = images.shape[1:3]
        with fast_precision(images.device):
            places = scout.places(pad(images, (0, 0, 0, -width % 16, 0, -height % 16))).cpu()
        places[..., 1:] *= shrink
        found.append(pad(places, (0, 1), value=shrink))
        if min(height, width) < 64:
            break
        images = avg_pool2d(images.permute(0, 3, 1, 2).float(), 2).permute(0, 2, 3, 1)
    return [places[places[:, 0] > LEAST_LURE_SCORE] for places in torch.cat(found, dim=1)]


@torch.inference_mode()
def label_poses(
    model: MSDenseNet, pool: Pool, device: torch.device, tick: Callable[[], None]
) -> None:
    """Give a model-labelled pose to each aircraft whose turned chips give turned answers."""
    unknown = [
        (sheet, index)
        for sheet, index in pool.aircraft
        if sheet.sizes_px[index] >= 20 and np.isnan(sheet.poses[index, 0])
    ]
    for start in range(0, len(unknown), 16):
        tick()
        chosen = unknown[start : start + 16]
        answers = np.stack([_poses_seen(model, chosen, turn, device) for turn in TURNS])
        noses = (np.exp(1j * answers[..., 4]) * answers[..., 5].clip(max=1)).mean(axis=0)
        for (sheet, index), mean, nose in zip(chosen, answers.mean(axis=0), noses, strict=True):
            if abs(nose) > 0.75:
                pose = np.array([*mean[:4], np.angle(nose)])
                corners = sheet.picture.labels[index].corners
                sheet.poses[index] = pose if corners is None else fit_to_corners(pose, corners)


def _poses_seen(
    model: MSDenseNet, chosen: list[tuple[Sheet, int]], turn: tuple[float, bool], device: torch.device
) -> Floats:
    views = [
        View(sheet.boxes[n].reshape(2, 2).mean(0), AIRCRAFT_IN_WINDOW_PX / sheet.sizes_px[n], *turn)
        for sheet, n in chosen
    ]
    crops = [cut(sheet, view, WINDOW_PX) for (sheet, _), view in zip(chosen, views, strict=True)]
    with fast_precision(device):
        poses = model.look(Batch.of(crops, [], device).images)[:, 5:].cpu().double().numpy()
    for pose, view in zip(poses, views, strict=True):
        pose[:2] = (pose[:2] - WINDOW_PX / 2) @ np.linalg.inv(view.matrix) + view.centre
        pose[2:4] /= view.scale
        pose[4] = (pose[4] - np.radians(view.turn_deg)) * (-1 if view.mirror else 1)
    return poses
