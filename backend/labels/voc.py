"""Pascal VOC: an XML file for each image, with the turned boxes of roLabelImg and CVAT."""

import math
from pathlib import Path
from xml.etree.ElementTree import Element, TreeBuilder  # nosec B405
from xml.parsers import expat

import numpy as np

from ..protocol import PlaneSightError
from .shapes import Shape, Sheet, blaming, envelope, numbers, points, turned_corners


def read_voc(file: Path) -> list[Sheet]:
    """The file's one sheet; none if it is some other kind of XML."""
    with blaming(file):
        root, lines = _parse(file)
        if root.tag != "annotation":
            return []
        sides = [(root.findtext(f"size/{side}") or "").strip() or 0 for side in ("width", "height")]
        width, height = numbers(sides)
    shapes = []
    for element in root.findall("object"):
        origin = f"{file}, line {lines[element]}"
        with blaming(origin):
            shapes.append(_shape(origin, element))
    # The <filename> inside goes stale when images are renamed, so the file's own name decides.
    size_px = (round(width), round(height)) if width and height else None
    return [Sheet(file, file, shapes, size_px=size_px)]


def _shape(origin: str, element: Element) -> Shape:
    (kind,) = _texts(element, "name")
    difficult = (element.findtext("difficult") or "").strip().lower() in ("1", "true")
    if (turned := element.find("robndbox")) is not None:
        x, y, width, height, angle_rad = numbers(_texts(turned, "cx", "cy", "w", "h", "angle"))
        box = np.array([(x - width / 2, y - height / 2), (x + width / 2, y + height / 2)])
        turn_deg = math.degrees(angle_rad)
    else:
        sides = ("bndbox/xmin", "bndbox/ymin", "bndbox/xmax", "bndbox/ymax")
        box = points(_texts(element, *sides))
        rotation = element.findtext("attributes/attribute[name='rotation']/value")
        turn_deg = numbers([rotation or 0])[0]
    if not turn_deg:
        return Shape(kind, origin, envelope(box), doubtful=difficult)
    corners = turned_corners(box, turn_deg)
    return Shape(kind, origin, envelope(corners), corners, doubtful=difficult)


def _texts(element: Element, *paths: str) -> list[str]:
    texts = [(element.findtext(path) or "").strip() for path in paths]
    if "" in texts:
        raise KeyError(paths[texts.index("")])
    return texts


def _parse(file: Path) -> tuple[Element, dict[Element, int]]:
    """The document, and the line on which each element starts. Expat fetches no entities."""
    builder, parser = TreeBuilder(), expat.ParserCreate()
    lines: dict[Element, int] = {}

    def start(tag: str, attributes: dict[str, str]) -> None:
        lines[builder.start(tag, attributes)] = parser.CurrentLineNumber

    parser.StartElementHandler = start
    parser.EndElementHandler = builder.end
    parser.CharacterDataHandler = builder.data
    try:
        parser.Parse(file.read_bytes(), True)
    except expat.ExpatError as error:
        cause = expat.ErrorString(error.code)
        raise PlaneSightError(f"{file}, line {error.lineno}: {cause}") from error
    return builder.close(), lines
