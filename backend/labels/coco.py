"""COCO: one JSON file for many images. Also reads an image's `gsd_m` and a label's `corners`."""

import json
import re
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path, PureWindowsPath
from typing import Any

from ..protocol import PlaneSightError
from .shapes import (
    Shape,
    Sheet,
    blaming,
    envelope,
    numbers,
    pixel_size_m,
    points,
    shape_of_ring,
    turned_corners,
)


def read_coco(file: Path) -> list[Sheet]:
    """A sheet for each image that the file lists; none if it is some other kind of JSON."""
    with blaming(file):
        text = file.read_text(encoding="utf-8-sig")
        if '"images"' not in text:
            return []
        try:
            document = json.loads(text)
        except json.JSONDecodeError as error:
            raise PlaneSightError(f"{file}, line {error.lineno}: {error.msg}") from error
        if not isinstance(document, dict) or not {"images", "annotations"} <= set(document):
            return []
        kinds = _kinds(document)
        declared = set(kinds.values())

        sheets: dict[str, Sheet] = {}
        for image, line in zip(document["images"], _lines(text, "images"), strict=False):
            with blaming(f"{file}, line {line}"):
                if str(image["id"]) in sheets:
                    raise ValueError(f"two images have the id {image['id']}")
                sheets[str(image["id"])] = _sheet(file, image, declared)

        for label, line in zip(document["annotations"], _lines(text, "annotations"), strict=False):
            origin = f"{file}, line {line} (annotation {label.get('id', 'with no id')})"
            with blaming(origin):
                sheet = _look_up(sheets, label, "image_id")
                kind = _look_up(kinds, label, "category_id") if kinds else str(label["category_id"])
                sheet.shapes.append(_shape(kind, origin, label))
    return list(sheets.values())


def _kinds(document: dict[str, Any]) -> dict[str, str]:
    """Class names by id, without the unused parent class that Roboflow names after the project."""
    categories = document.get("categories") or []
    parents = {c.get("supercategory") for c in categories if c.get("supercategory") != c["name"]}
    used = {str(label.get("category_id")) for label in document["annotations"]}
    return {
        str(category["id"]): str(category["name"]).strip()
        for category in categories
        if str(category["id"]) in used or category["name"] not in parents
    }


def _look_up(table: dict[str, Any], label: dict[str, Any], key: str) -> Any:
    if str(label[key]) not in table:
        raise ValueError(f"its {key} {label[key]} is not in the file")
    return table[str(label[key])]


def _sheet(file: Path, image: dict[str, Any], kinds: set[str]) -> Sheet:
    width, height = numbers([image.get("width") or 0, image.get("height") or 0])
    return Sheet(
        file,
        PureWindowsPath(image["file_name"]),  # takes either slash
        shapes=[],
        kinds=kinds,
        size_px=(round(width), round(height)) if width and height else None,
        gsd_m=pixel_size_m(image.get("gsd_m")),
    )


def _shape(kind: str, origin: str, label: dict[str, Any]) -> Shape:
    crowd = label.get("iscrowd") in (1, "1")
    segmentation = label.get("segmentation")
    # A run-length mask, or an outline in several pieces, gives only its box.
    rings = segmentation if isinstance(segmentation, list) else []
    if rings and not isinstance(rings[0], list):
        rings = [rings]
    drawn = None
    if len(rings) == 1 and len(rings[0]) >= 6:
        drawn = shape_of_ring(kind, origin, points(rings[0]), crowd)
    if drawn and not label.get("bbox"):
        return drawn

    box = points(label["bbox"], 4).cumsum(axis=0)
    shape = replace(drawn, box_px=box) if drawn else Shape(kind, origin, box, doubtful=crowd)
    if label.get("corners"):
        return replace(shape, corners_px=points(label["corners"], 8))
    attributes = label.get("attributes")
    if isinstance(attributes, dict) and attributes.get("rotation"):  # CVAT: bbox is before the turn
        corners = turned_corners(box, numbers([attributes["rotation"]])[0])
        return replace(shape, box_px=envelope(corners), corners_px=corners)
    return shape


def _lines(text: str, key: str) -> Iterator[int]:
    """The line on which each item of a list starts, which the JSON parser does not keep."""
    start = re.search(rf'"{key}"\s*:\s*\[\s*(?=\{{)', text)
    position = start.end() if start else len(text)
    line = text.count("\n", 0, position) + 1
    decoder, gap = json.JSONDecoder(), re.compile(r"[\s,]*")
    while True:
        yield line
        if text.startswith("{", position) and (
            after := gap.match(text, decoder.raw_decode(text, position)[1])
        ):
            line += text.count("\n", position, after.end())
            position = after.end()
