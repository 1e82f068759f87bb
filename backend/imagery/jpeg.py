"""A short cut for JPEG pixels: libjpeg-turbo decodes them three times as fast as rasterio's GDAL.

Whatever is unusual or damaged is declined, and so left to GDAL.
"""

from functools import cached_property
from pathlib import Path

import numpy as np
import simplejpeg
from rasterio.io import DatasetReader
from rasterio.windows import Window

from .stretch import Picture

_LARGEST_WHOLE_PX = 50_000_000  # A plain JPEG can be decoded only whole. GDAL streams larger ones.


class JpegBlocks:
    """Reads windows of a local RGB JPEG, or of a GeoTIFF that is made of JPEG blocks."""

    def __init__(self, dataset: DatasetReader) -> None:
        self._dataset = dataset
        self._is_tiff = dataset.driver == "GTiff"

    @staticmethod
    def suit(dataset: DatasetReader, overview: int | None) -> bool:
        """Whether the raster, open at full size, keeps this level as JPEG in its own file."""
        if dataset.dtypes != ("uint8",) * 3 or not Path(dataset.name).is_file():
            return False
        if dataset.driver == "JPEG":
            return overview is None and dataset.width * dataset.height <= _LARGEST_WHOLE_PX
        structure = dataset.tags(ns="IMAGE_STRUCTURE")
        return (
            dataset.driver == "GTiff"
            and "JPEG" in structure.get("COMPRESSION", "")
            and structure.get("INTERLEAVE") == "PIXEL"
            and (overview is None or dataset.files == [dataset.name])
        )

    def read(self, window: Window, out: Picture) -> bool:
        """Fills `out` with the window, or returns False."""
        try:
            if self._is_tiff:
                self._read_blocks(window, out)
            elif self._whole is None:
                return False
            else:
                out[:] = self._whole[window.toslices()]
        except (ValueError, OSError):
            return False
        return True

    @cached_property
    def _whole(self) -> Picture | None:
        try:
            return _decode(Path(self._dataset.name).read_bytes(), ("YCbCr", "RGB"))
        except ValueError:
            return None

    @cached_property
    def _tables(self) -> bytes:
        """The start of every block's stream, which a TIFF stores once."""
        tables = self._dataset.get_tag_item("JPEGTABLES", "TIFF", 1)
        return bytes.fromhex(tables)[:-2] if tables else b"\xff\xd8"

    def _read_blocks(self, window: Window, out: Picture) -> None:
        dataset = self._dataset
        (top, bottom), (left, right) = window.toranges()
        down, across = dataset.block_shapes[0]
        colours = dataset.get_tag_item("SOURCE_COLOR_SPACE", "IMAGE_STRUCTURE") or "RGB"
        with open(dataset.name, "rb") as file:
            for y in range(top - top % down, bottom, down):
                for x in range(left - left % across, right, across):
                    place = f"{x // across}_{y // down}"
                    offset = dataset.get_tag_item(f"BLOCK_OFFSET_{place}", "TIFF", 1)
                    size = dataset.get_tag_item(f"BLOCK_SIZE_{place}", "TIFF", 1)
                    if not offset or not size:
                        raise ValueError("the block is absent")
                    file.seek(int(offset))
                    block = _decode(self._tables + file.read(int(size))[2:], (colours,))
                    row, col = max(y, top), max(x, left)
                    out[row - top : y + down - top, col - left : x + across - left] = block[
                        row - y : min(down, bottom - y), col - x : right - x
                    ]


def _decode(stream: bytes, colour_spaces: tuple[str, ...]) -> Picture:
    height, width, colour_space, _ = simplejpeg.decode_jpeg_header(stream)
    if colour_space not in colour_spaces or height * width > _LARGEST_WHOLE_PX:
        raise ValueError("the stream is not what its file says")
    return np.asarray(simplejpeg.decode_jpeg(stream, strict=True), dtype=np.uint8)
