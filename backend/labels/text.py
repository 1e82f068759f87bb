"""DOTA and YOLO: a text file for each image, a line for each object."""

import re
from dataclasses import replace
from pathlib import Path

import numpy as np
import yaml

from .shapes import Shape, Sheet, blaming, pixel_size_m, points, shape_of_ring

_DOTA_HEADER = re.compile(r"\s*(imagesource|gsd|acquisition dates)\s*:(.*)", re.IGNORECASE)
_DOTA_OBJECT = re.compile(r"\s*(\S+\s+){8}[^\W\d]")  # a word after eight values
_NAME_LISTS = ("classes.txt", "*.names", "_darknet.labels", "*.yaml", "*.yml")


def read_text_labels(file: Path, size_px: tuple[int, int], names: dict[int, str]) -> Sheet:
    """The file's sheet. YOLO needs the image's width and height, and its classes' names."""
    with blaming(file):
        text = file.read_text(encoding="utf-8-sig")
    lines = {
        f"{file}, line {number}": line
        for number, line in enumerate(text.splitlines(), start=1)
        if line.strip() and not line.lstrip().startswith("#")
    }
    is_dota = any(_DOTA_HEADER.match(line) or _DOTA_OBJECT.match(line) for line in lines.values())
    kinds = set() if is_dota else set(names.values())
    sheet = Sheet(file, file, [], kinds, is_yolo=bool(lines) and not is_dota)
    for origin, line in lines.items():
        with blaming(origin):
            if not is_dota:
                sheet.shapes.append(_yolo_shape(origin, line.split(), size_px, names))
            elif not (header := _DOTA_HEADER.match(line)):
                sheet.shapes.append(_dota_shape(origin, line.split()))
            elif header[1].lower() == "gsd":
                sheet = replace(sheet, gsd_m=pixel_size_m(header[2]))
    return sheet


def yolo_names(folder: Path) -> dict[int, str]:
    """Class names by number, from the nearest list at or just above a folder of YOLO labels."""
    for place in (folder, *folder.absolute().parents[:2]):
        for file in (file for pattern in _NAME_LISTS for file in sorted(place.glob(pattern))):
            with blaming(file):
                if names := _names_in(file):
                    return names
    return {}


def _names_in(file: Path) -> dict[int, str]:
    text = file.read_text(encoding="utf-8-sig")
    if file.suffix not in (".yaml", ".yml"):
        return dict(enumerate(line.strip() for line in text.strip().splitlines()))
    if not re.search(r"^names\s*:", text, re.MULTILINE):
        return {}
    try:
        names = yaml.safe_load(text)["names"]
    except yaml.YAMLError as error:
        raise ValueError(" ".join(str(error).split())) from error
    numbered = names.items() if isinstance(names, dict) else enumerate(names)
    return {int(number): str(name) for number, name in numbered}


def _dota_shape(origin: str, words: list[str]) -> Shape:
    if len(words) < 9:
        raise ValueError(f"expected eight numbers and a class, found {len(words)} values")
    corners, kind = points(words[:8]), words[8:]
    # 2 is what DOTA's own splitting tool gives an object that it has cut.
    difficulty = kind.pop() if len(kind) > 1 and kind[-1] in ("0", "1", "2") else "0"
    return shape_of_ring(" ".join(kind), origin, corners, doubtful=difficulty != "0")


def _yolo_shape(
    origin: str, words: list[str], size_px: tuple[int, int], names: dict[int, str]
) -> Shape:
    if len(words) < 5:
        raise ValueError(f"expected a class and four numbers, found {len(words)} values")
    if not re.fullmatch(r"\d+(\.0*)?", words[0]):
        raise ValueError(f"the class {words[0]!r} is not a whole number")
    number = int(float(words[0]))
    if names and number not in names:
        raise ValueError(f"class {number} is not among the {len(names)} that are named")
    kind = names.get(number, str(number))
    shares = points(words[1:] if len(words) % 2 else words[1:-1])  # the odd one is a confidence
    if np.abs(shares - 0.5).max() > 1:  # an oriented box's corner may lie a little outside
        raise ValueError("YOLO positions are shares of the image, from 0 to 1")
    if len(shares) > 2:
        return shape_of_ring(kind, origin, shares * size_px)
    centre, sides = shares * size_px
    return Shape(kind, origin, np.array([centre - sides / 2, centre + sides / 2]))
