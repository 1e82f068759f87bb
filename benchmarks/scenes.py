"""The rasters that are timed, made once from real imagery and kept in the workspace."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path

import numpy as np
import rasterio
from numpy.typing import NDArray
from PIL import Image
from planesight.backend.demo.airfield import CRS, TRANSFORM
from rasterio.windows import Window

from . import WORKSPACE

Pixels = NDArray[np.uint8]
GROUND_SIDE_PX = 400
BLOCK_PX = 512


@dataclass(frozen=True)
class Data:
    """Where the imagery is. None of it is part of the project."""

    aircraft: Path
    """The folder that holds `val`, `test` and `oriented`."""
    rsscn7: Path | None

    def airport_pixels(self) -> Pixels:
        """The busiest of the Airbus scenes in `val`, with 32 aircraft."""
        file = self.aircraft / "val" / "airbus-a1.jpg"
        if not file.exists():
            raise SystemExit(f"{file}: no such file; name the labelled data with --aircraft")
        return np.asarray(Image.open(file))

    def ground(self) -> list[Path]:
        """RSSCN7's even-numbered images, which hold hardly any aircraft and are not trained on."""
        files = sorted(self.rsscn7.rglob("[a-g]??[02468].jpg")) if self.rsscn7 else []
        if not files:
            raise SystemExit("This part needs a copy of RSSCN7: name its folder with --rsscn7")
        return files


def airport(data: Data, width: int, height: int) -> Path:
    """The middle of a real 2560 px airport at 0.5 m."""
    pixels = data.airport_pixels()
    top, left = (len(pixels) - height) // 2, (len(pixels) - width) // 2
    middle = pixels[top : top + height, left : left + width]
    return _write("airport", width, height, True, lambda start, stop: middle[start:stop])


def wide_scene(data: Data, megapixels: float, tiled: bool = True) -> Path:
    """A square mosaic of aircraft-free ground, with the airport in its middle."""
    across = max(round(megapixels**0.5 * 1000 / GROUND_SIDE_PX), 7)
    side_px, files, field = across * GROUND_SIDE_PX, data.ground(), data.airport_pixels()
    order = np.random.default_rng(0).permutation(len(files))
    field_at = (side_px - len(field)) // 2

    def patch(number: int) -> Pixels:
        image = Image.open(files[order[number % len(files)]]).convert("RGB")
        pixels: Pixels = np.asarray(image.resize((GROUND_SIDE_PX, GROUND_SIDE_PX)))
        return np.rot90(pixels, number // len(files))

    @lru_cache(maxsize=1)
    def mosaic_row(row: int) -> Pixels:
        return np.hstack([patch(row * across + column) for column in range(across)])

    def rows(start: int, stop: int) -> Pixels:
        first, last = start // GROUND_SIDE_PX, (stop - 1) // GROUND_SIDE_PX
        band = np.vstack([mosaic_row(row) for row in range(first, last + 1)])
        band = band[start % GROUND_SIDE_PX :][: stop - start]
        part = field[max(start - field_at, 0) : max(stop - field_at, 0)]
        band[max(field_at - start, 0) :][: len(part), field_at : field_at + len(field)] = part
        return band

    return _write("wide", side_px, side_px, tiled, rows)


def size_mpx(scene: Path) -> float:
    with rasterio.open(scene) as raster:
        return float(raster.width * raster.height / 1e6)


def _write(
    name: str, width: int, height: int, tiled: bool, rows: Callable[[int, int], Pixels]
) -> Path:
    """A JPEG-compressed GeoTIFF, as such scenes are delivered."""
    path = WORKSPACE / f"{name}-{width}x{height}-{'tiled' if tiled else 'striped'}.tif"
    if path.exists():
        return path
    WORKSPACE.mkdir(parents=True, exist_ok=True)
    layout = {"tiled": True, "blockxsize": BLOCK_PX, "blockysize": BLOCK_PX} if tiled else {}
    coding = {"compress": "jpeg", "photometric": "ycbcr", "jpeg_quality": 90}
    draft = path.with_suffix(".part")
    with rasterio.open(
        draft, "w", "GTiff", width, height, 3, CRS, TRANSFORM, "uint8", **layout, **coding
    ) as raster:
        for start in range(0, height, BLOCK_PX):
            band = rows(start, min(start + BLOCK_PX, height))
            raster.write(band.transpose(2, 0, 1), window=Window(0, start, width, len(band)))
    return draft.replace(path)
