"""Imagery and its labels, in whatever format, as a list of labelled images."""

from collections import Counter
from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cache
from pathlib import Path

from shapely.geometry.base import BaseGeometry

from ..imagery.area import Area, OutsideArea, read_area
from ..imagery.dataset import open_dataset
from ..imagery.plan import Plan, plan_scenes
from ..imagery.source import Source, list_sources
from ..protocol import PlaneSightError, Progress, no_progress
from .coco import read_coco
from .image import LabelledImage, centred_in
from .kinds import aircraft_kinds
from .lookup import label_files, name_of, sheet_of_each
from .result import read_result
from .shapes import Shape, Sheet, blaming
from .text import read_text_labels, yolo_names
from .vector import VECTOR_SUFFIXES, read_vector
from .voc import read_voc

Imagery = Iterable[Source | str | Path]


@dataclass(frozen=True)
class Dataset:
    """Labelled images, and what the user should know about how they were read."""

    images: list[LabelledImage]
    notes: list[str]


def read_labels(
    imagery: Imagery,
    labels: str | Path | None = None,
    *,
    classes: Sequence[str] = (),
    gsd_m: float | None = None,
    area: Area | str | Path | None = None,
    trust_label_gsd: bool = True,
    progress: Progress = no_progress,
) -> Dataset:
    """Read the labels at `labels`, a file or a folder, or else those that lie with the imagery.

    `area` is the part that was labelled, where that is not all of the imagery.
    """
    named = [each if isinstance(each, Source) else Source(each) for each in imagery]
    sources = {Path(source.path): source for source in list_sources(named)}
    if not sources:
        raise PlaneSightError("No imagery was given")
    for source in sources.values():
        if source.is_local and not Path(source.path).is_file():
            plan_scenes(source)  # It says why this is no raster, unless it is one made of a folder.
    polygons = read_area(area) if isinstance(area, str | Path) else area

    @cache
    def plan_of(path: Path, label_gsd_m: float | None = None) -> Plan:
        progress(0, "Reading the labels")
        stated_m = gsd_m or (label_gsd_m if trust_label_gsd else None)
        return plan_scenes(sources[path], gsd_m=stated_m, area=polygons, split=False)[0]

    file, _, layer = str(labels or "").partition("|layername=")
    where = labels or named[0].label
    files = label_files([Path(source.path) for source in named], Path(file) if file else None)
    sheets: dict[Path, Sheet] = {}
    searched_px: dict[Path, BaseGeometry] = {}
    if result := read_result(Path(file), layer):
        for path in sources:
            with suppress(OutsideArea):
                if own := result.of(plan_of(path)):
                    sheets[path], searched_px[path] = own[0].sheet(plan_of(path)), own[1]
        if not sheets:
            raise PlaneSightError(f"{file}: its finds are from other imagery than this")
    elif is_vector(labels):
        vector = read_vector(Path(file), layer)
        for path in sources:
            with suppress(OutsideArea):
                sheets[path] = vector.sheet(plan_of(path))
        if not len(vector.polygons):
            raise PlaneSightError(f"{file}: the layer holds no polygons")
        if not any(sheet.shapes for sheet in sheets.values()):
            raise PlaneSightError(
                f"{file}: none of its polygons lies on the imagery; is its CRS right?"
            )
    else:
        sheets = _sheets_in(files, sources, takes_vectors=bool(labels), progress=progress)
    if not sheets:
        raise PlaneSightError(
            f"{where}: no labels for this imagery here. Give COCO, DOTA, YOLO or Pascal VOC files "
            "that have its file names, or a vector layer"
        )

    counts = Counter(shape.kind for sheet in sheets.values() for shape in sheet.shapes)
    declared = set(counts).union(*(sheet.kinds for sheet in sheets.values()))
    kinds = aircraft_kinds(declared, classes, where)
    images = []
    for path in filter(sheets.__contains__, sources):
        with suppress(OutsideArea):
            plan = plan_of(path, sheets[path].gsd_m)
            image = LabelledImage(plan, _aircraft(sheets[path], kinds, plan))
            if path not in searched_px:
                images.append(image)
            elif (searched_px[path] & plan.region).area:
                images.append(image.within(searched_px[path]))
    if not images:
        raise PlaneSightError("The labelled area lies outside the imagery")
    unlabelled = [source for path, source in sources.items() if path not in sheets]
    notes = _notes(images, [] if polygons else unlabelled, counts, kinds)
    return Dataset(images, [*notes, result.note] if result else notes)


def read_ground(
    imagery: Imagery, gsd_m: float | None = None, progress: Progress = no_progress
) -> list[LabelledImage]:
    """Imagery that holds no aircraft, and so needs no labels."""
    images = []
    for source in list_sources(imagery):
        progress(0, "Opening the aircraft-free imagery")
        images.append(LabelledImage(plan_scenes(source, gsd_m=gsd_m)[0], []))
    return images


def is_vector(labels: str | Path | None) -> bool:
    """Whether labels are one layer for all of the imagery, placed by its map coordinates."""
    file = Path(str(labels or "").partition("|layername=")[0])
    suffix = file.suffix.lower()
    if suffix == ".json" and file.is_file():
        with blaming(file):
            return b'"FeatureCollection"' in file.read_bytes()
    return suffix == ".gdb" or (file.is_file() and suffix not in (".xml", ".txt"))


def _sheets_in(
    files: list[Path], sources: dict[Path, Source], takes_vectors: bool, progress: Progress
) -> dict[Path, Sheet]:
    """Vector files are taken only when asked for: `scene.gpkg` by `scene.tif` may be our finds."""
    names = {name_of(path) for path in sources}
    found: list[Sheet] = []
    for file in files:
        progress(0, "Reading the labels")
        suffix = file.suffix.lower()
        if suffix == ".json":
            found += read_coco(file)
        elif suffix == ".xml" and name_of(file) in names:
            found += read_voc(file)
        elif suffix == ".txt" or (takes_vectors and suffix in VECTOR_SUFFIXES):
            found.append(Sheet(file, file, []))  # It can be read only once its image is known.

    sheets, names_in = sheet_of_each(list(sources), found), cache(yolo_names)
    for path, sheet in sheets.items():
        progress(0, "Reading the labels")
        if sheet.file.suffix.lower() == ".txt":
            with open_dataset(sources[path]) as raster:
                size_px = raster.width, raster.height
            sheets[path] = read_text_labels(sheet.file, size_px, names_in(sheet.file.parent))
        elif sheet.file.suffix.lower() in VECTOR_SUFFIXES:
            sheets[path] = read_vector(sheet.file).sheet(plan_scenes(sources[path])[0])

    yolo = {path.parent: sheet for path, sheet in sheets.items() if sheet.is_yolo}
    backgrounds = {path: yolo[path.parent] for path in sources if path.parent in yolo}
    return {path: replace(sheet, shapes=[]) for path, sheet in backgrounds.items()} | sheets


def _aircraft(sheet: Sheet, kinds: set[str], plan: Plan) -> list[Shape]:
    """The sheet's aircraft, with their boxes cut off at the image's edge, as those of finds are."""
    width, height = plan.native_size
    if sheet.size_px not in (None, plan.native_size):
        raise PlaneSightError(
            f"{sheet.file}: its labels were drawn on a {' × '.join(map(str, sheet.size_px or ()))} "
            f"px image, but {plan.source.label} is {width} × {height} px; was it resized or turned?"
        )
    aircraft = []
    for shape in (shape for shape in sheet.shapes if shape.kind in kinds):
        if (shape.box_px[1] <= shape.box_px[0]).any():
            raise PlaneSightError(f"{shape.origin}: the box has no width or no height")
        box_px = shape.box_px.clip(0, (width, height))
        if (box_px[0] == box_px[1]).any():
            raise PlaneSightError(f"{shape.origin}: lies outside the {width} × {height} px image")
        aircraft.append(replace(shape, box_px=box_px))
    return centred_in(plan.region, aircraft)


def _notes(
    images: list[LabelledImage], unlabelled: list[Source], counts: Counter[str], kinds: set[str]
) -> list[str]:
    def listed(chosen: Iterable[str]) -> str:
        return ", ".join(f"{kind} ({counts[kind]})" for kind in sorted(chosen))

    notes = sorted({image.plan.bands.note for image in images if image.plan.bands.note})
    if others := set(counts) - kinds:
        notes.append(f"Taken as aircraft: {listed(kinds)}. Not as aircraft: {listed(others)}")
    if unlabelled:
        notes.append(f"Left out, having no labels: {_first_of([s.label for s in unlabelled])}")
    if empty := [image.plan.source.label for image in images if not image.aircraft]:
        notes.append(f"Taken to hold no aircraft: {_first_of(empty)}")
    return notes


def _first_of(names: list[str]) -> str:
    return names[0] + (f" and {len(names) - 1} more" if len(names) > 1 else "")
