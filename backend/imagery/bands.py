"""Which bands make the picture, and what marks the pixels that have no data."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from rasterio.enums import ColorInterp, MaskFlags
from rasterio.io import DatasetReader

from .source import Source

_COLOURS = ("red", "green", "blue")


@dataclass(frozen=True)
class Bands:
    """How to read a raster's values. Bands are counted from 1."""

    indexes: tuple[int, ...]
    """Red, green and blue, or one band that is grey or has a palette."""
    dtype: str
    nodata: float | None
    alpha: int | None
    has_mask: bool
    palette: NDArray[np.uint8] | None
    """(values, 3) colours. The entries that stand for no data are black."""
    note: str | None
    """Says so where the choice was a guess."""
    is_shown: bool = False
    """The values are known to be ready for a screen, however dark, and are never stretched."""


def choose_bands(source: Source, dataset: DatasetReader) -> Bands:
    """The user's bands, else the ones that the file labels, else the usual order."""
    roles = dataset.colorinterp
    alpha = roles.index(ColorInterp.alpha) + 1 if ColorInterp.alpha in roles[1:] else None
    note = None
    indexes = _asked_for(source, dataset.count) or _labelled(dataset)
    if indexes is None:
        indexes = _usual(dataset, alpha)
        if dataset.count > (2 if alpha else 1):
            shown = ",".join(map(str, indexes))
            reading = "red, green and blue" if len(indexes) == 3 else "grey"
            note = f"its bands are not labelled, so {shown} were read as {reading}"
    first = indexes[0] - 1
    nodata = _nodata(dataset, first) if source.nodata is None else source.nodata
    has_palette = len(indexes) == 1 and roles[first] == ColorInterp.palette
    return Bands(
        indexes=indexes,
        dtype=np.result_type(*(dataset.dtypes[index - 1] for index in indexes)).name,
        nodata=nodata,
        alpha=None if alpha in indexes else alpha,
        has_mask=dataset.mask_flag_enums[first] == [MaskFlags.per_dataset],
        palette=_palette(dataset.colormap(indexes[0]), nodata) if has_palette else None,
        note=note,
    )


def _nodata(dataset: DatasetReader, band: int) -> float | None:
    of_whole_pixels = set(dataset.tags().get("NODATA_VALUES", "").split())  # as in orthophotos
    return float(*of_whole_pixels) if len(of_whole_pixels) == 1 else dataset.nodatavals[band]


def _asked_for(source: Source, count: int) -> tuple[int, ...] | None:
    if not source.bands:
        return None
    if len(source.bands) not in (1, 3):
        raise source.error("give three bands (red, green, blue) or one (grey)")
    for index in source.bands:
        if not 1 <= index <= count:
            raise source.error(f"there is no band {index}; its bands are 1 to {count}")
    return tuple(source.bands) if len(set(source.bands)) > 1 else (source.bands[0],)


def _labelled(dataset: DatasetReader) -> tuple[int, ...] | None:
    # Names come first: GDAL calls any three 8-bit bands RGB, but a name is somebody's statement.
    described = [(name or "").lower().removesuffix("band").strip() for name in dataset.descriptions]
    for names in (described, [role.name for role in dataset.colorinterp]):
        if all(colour in names for colour in _COLOURS):
            return tuple(names.index(colour) + 1 for colour in _COLOURS)
    return None


def _usual(dataset: DatasetReader, alpha: int | None) -> tuple[int, ...]:
    count = dataset.count - (alpha is not None)
    if count < 3:
        return (1,)
    if count == 3 or (count == 4 and dataset.dtypes[0] == "uint8"):
        return (1, 2, 3)  # pictures, and aerial photographs with near infrared last
    return (5, 3, 2) if count == 8 else (3, 2, 1)  # WorldView; satellites' blue, green, red, ...


def _palette(colours: dict[int, tuple[int, ...]], nodata: float | None) -> NDArray[np.uint8]:
    palette = np.zeros((max(colours) + 2, 3), np.uint8)  # The spare entry takes stray values.
    for value, (*colour, opacity) in colours.items():
        if opacity and value != nodata:
            palette[value] = colour
    return palette
