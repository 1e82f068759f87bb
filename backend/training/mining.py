"""Using the half-trained networks on the training set: to find lures, and to label poses."""

import math
from collections import defaultdict
from collections.abc import Callable, Iterator

import numpy as np
import torch
from torch import Tensor
from torch.nn.functional import pad
from torchvision.ops import box_iou, nms

from ..models.config import SCOUT_SHRINKS
from ..models.devices import fast_precision
from ..models.ms_densenet import MSDenseNet
from ..models.scout import Scout
from ..models.sifter import Sifter
from ..models.views import POSE, SURENESS, Floats, View, consensus, in_picture
from .batches import PRIORITY, Pool
from .crops import Sheet
from .geometry import fit_to_corners

LEAST_LURE_SCORE = 0.15
KEPT_CELL_SHARE = 0.005
MOST_LURES = 120_000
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
            rows = places[kept[(box_iou(boxes[kept], labelled) < 0.25).all(dim=1)]].numpy()
            lures.append(np.column_stack([np.full(len(rows), number), rows[:, 1:], rows[:, 0]]))
    table = np.concatenate(lures)
    return table[np.argsort(-table[:, PRIORITY], kind="stable")[:MOST_LURES]]


@torch.inference_mode()
def rank_lures(sifter: Sifter, pool: Pool, device: torch.device, floor: float) -> None:
    """Favour the lures that fool the sifter: they are the ones that the detector will be shown."""
    for start in range(0, len(pool.lures), 512):
        rows = pool.lures[start : start + 512]
        with fast_precision(device):
            logits = sifter(torch.from_numpy(pool.lure_chips(rows)).to(device))[:, 0]
        rows[:, PRIORITY] = floor + logits.sigmoid().cpu().numpy()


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
            places, images = scout.scan(pad(images, (0, 0, 0, -width % 16, 0, -height % 16)))
        places[..., 1:] *= shrink
        found.append(pad(places.cpu(), (0, 1), value=shrink))
        if min(height, width) < 64:
            break
    cells = torch.cat(found, dim=1)
    best = cells[..., 0].topk(math.ceil(cells.shape[1] * KEPT_CELL_SHARE)).indices
    cells = cells.gather(1, best[..., None].expand(-1, -1, 5))
    return [places[places[:, 0] > LEAST_LURE_SCORE] for places in cells]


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
        looks = np.stack([_look(model, chosen, turn, device) for turn in TURNS])
        for (sheet, index), answer in zip(chosen, consensus(looks), strict=True):
            if answer[SURENESS] > 0.75:
                pose, corners = answer[POSE], sheet.picture.labels[index].corners
                sheet.poses[index] = pose if corners is None else fit_to_corners(pose, corners)


def _look(
    model: MSDenseNet,
    chosen: list[tuple[Sheet, int]],
    turn: tuple[float, bool],
    device: torch.device,
) -> Floats:
    views = [View.of_box(sheet.boxes[index], *turn) for sheet, index in chosen]
    windows = [
        view.cut(sheet.picture.pixels) for (sheet, _), view in zip(chosen, views, strict=True)
    ]
    with fast_precision(device):
        answers = model.look(torch.from_numpy(np.array(windows)).to(device))
    return in_picture(answers.cpu().numpy(), views)
