"""The shapes that a detector can take. Free of torch, so that the pipeline can read them."""

from dataclasses import dataclass, replace

DENSE_BLOCKS = {41: (3, 6, 6, 3), 65: (6, 9, 9, 6), 77: (6, 12, 12, 6), 121: (6, 12, 24, 16)}

WINDOW_PX = 96
"""The side of the window in which the detector takes a close look at one place."""
AIRCRAFT_IN_WINDOW_PX = 48
"""A window is scaled so that the longer side of the aircraft's box is about this."""
GLANCE_PX, AIRCRAFT_IN_GLANCE_PX = 64, 44
"""A tighter window, at under half the cost, which settles the plain cases."""
CHIP_PX, PLACE_IN_CHIP_PX = 32, 21
"""The side of the sifter's chip, and that of the place in its middle."""
PAPER_TILE_PX = 1024
PAPER_OVERLAP_PX = 100
SCOUT_STRIDE_PX = 8
SCOUT_SHRINKS = (1, 2, 4, 8, 16)
"""The scout knows aircraft of 10 to 48 px, and meets larger ones in shrunken copies."""


@dataclass(frozen=True)
class DetectorConfig:
    """An MS-DenseNet's architecture."""

    depth: int = 65
    pyramid_channels: int = 64
    head_width: int = 256
    looks_closely: bool = True
    """Whether it has a scout and a sifter, and measures each aircraft. The paper's does not."""


PRESETS = {
    "planesight": DetectorConfig(),
    "paper": DetectorConfig(pyramid_channels=256, head_width=1024, looks_closely=False),
}


def preset_config(preset: str, depth: int = 65) -> DetectorConfig:
    """A preset's architecture on one of the `DENSE_BLOCKS` backbones."""
    return replace(PRESETS[preset], depth=depth)
