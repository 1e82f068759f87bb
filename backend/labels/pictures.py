"""Labelled images as the arrays that training takes, read exactly as detection reads them."""

import math
from collections.abc import Iterator, Sequence
from contextlib import closing
from itertools import product

import numpy as np
import shapely
from rasterio import Affine
from rasterio.features import geometry_mask
from shapely.geometry.base import BaseGeometry

from ..imagery.placement import affine_mappings
from ..imagery.scene import Scene
from ..protocol import PlaneSightError, Progress
from ..training.pictures import Label, Picture
from .image import LabelledImage
from .shapes import Shape, corners_of, envelope, is_square, pose_of

PIECE_PX, OVERLAP_PX = 2560, 256
MOST_EMPTY_PIECES = 16
"""Of one scene. Its open country is worth learning from, but would not all fit in memory."""
MOST_PX = 5e9

Window = tuple[int, int, int, int]


def load_pictures(
    images: Sequence[LabelledImage], nose_first: bool, seed: int, progress: Progress
) -> list[Picture]:
    """A picture of each image; of a large one, the pieces with aircraft and some of the others."""
    rng = np.random.default_rng(seed)
    windows = [_windows(image, rng) for image in images]
    total_px = sum((x1 - x0) * (y1 - y0) for each in windows for x0, y0, x1, y1 in each)
    if total_px > MOST_PX:
        raise PlaneSightError(
            f"Too much imagery to train on: {total_px / 1e6:,.0f} megapixels, and the limit is "
            f"{MOST_PX / 1e6:,.0f}, since training holds them in memory"
        )
    pictures = []
    for number, (image, own_windows) in enumerate(zip(images, windows, strict=True)):

        def heartbeat(done: float = number / len(images)) -> None:
            progress(done, "Reading the imagery")

        with closing(Scene(image.plan, heartbeat)) as scene:
            for window in own_windows:
                heartbeat()
                pictures.append(_picture(image, scene, window, nose_first))
        if scene.failure:
            raise image.plan.source.error(f"part of it can't be read ({scene.failure})")
    return pictures


def _windows(image: LabelledImage, rng: np.random.Generator) -> list[Window]:
    grid = image.plan.grid
    if max(grid.width, grid.height) <= PIECE_PX:
        return [(0, 0, grid.width, grid.height)]
    windows = [
        (left, top, right, bottom)
        for (top, bottom), (left, right) in product(_spans(grid.height), _spans(grid.width))
    ]
    to_native, _ = affine_mappings(grid.to_native)
    outlines = shapely.transform(shapely.box(*np.transpose(windows)), to_native)
    aircraft = shapely.MultiPoint([each.box_px.mean(axis=0) for each in image.aircraft])
    wanted = shapely.intersects(outlines, aircraft)
    empty = np.flatnonzero(~wanted & shapely.intersects(outlines, image.plan.region))
    wanted[rng.permutation(empty)[:MOST_EMPTY_PIECES]] = True
    return [windows[number] for number in np.flatnonzero(wanted)]


def _spans(length_px: int) -> Iterator[tuple[int, int]]:
    count = max(math.ceil((length_px - OVERLAP_PX) / (PIECE_PX - OVERLAP_PX)), 1)
    starts = np.linspace(0, length_px - OVERLAP_PX, count + 1).round().astype(int).tolist()
    return ((start, stop + OVERLAP_PX) for start, stop in zip(starts, starts[1:], strict=False))


def _picture(image: LabelledImage, scene: Scene, window: Window, nose_first: bool) -> Picture:
    left, top, right, bottom = window
    pixels = np.empty((bottom - top, right - left, 3), np.uint8)
    scene.read(left, top, pixels)
    if not (unknown := _unknown_ground(image)).is_empty:
        shape = shapely.transform(unknown, scene.from_native)
        pixels[
            geometry_mask([shape], pixels.shape[:2], Affine.translation(left, top), invert=True)
        ] = 0
    labels = (_label(each, scene, window, nose_first) for each in image.aircraft)
    return Picture(pixels, [label for label in labels if label])


def _unknown_ground(image: LabelledImage) -> BaseGeometry:
    """What lies outside the labelled area or under a doubtful label. It must teach nothing."""
    unknown = shapely.box(0, 0, *image.plan.native_size) - image.plan.region
    doubtful = [shapely.box(*each.box_px.ravel()) for each in image.aircraft if each.doubtful]
    if unknown.is_empty and not doubtful:
        return unknown
    sure = [shapely.box(*each.box_px.ravel()) for each in image.aircraft if not each.doubtful]
    return shapely.union_all([unknown, *doubtful]) - shapely.union_all(sure)


def _label(shape: Shape, scene: Scene, window: Window, nose_first: bool) -> Label | None:
    """The shape in a window's pixels, if most of it is there."""
    corner, size = np.array(window[:2]), np.subtract(window[2:], window[:2])
    whole = envelope(scene.from_native(corners_of(shape.box_px))) - corner
    box = whole.clip(0, size)
    visible = np.prod(box[1] - box[0]) / np.prod(whole[1] - whole[0])
    if shape.doubtful or visible < 0.5:
        return None
    outline, corners = (
        None if points is None or visible < 0.9 else scene.from_native(points) - corner
        for points in (shape.outline_px, shape.corners_px)
    )
    pose = None
    if nose_first and corners is not None and not is_square(corners):
        heading_deg, sides_px = pose_of(corners)
        pose = np.array([*corners.mean(axis=0), *sides_px, math.radians(heading_deg)])
    return Label(tuple(box.ravel().tolist()), outline, corners, pose)
