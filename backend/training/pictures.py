"""What training is given: pictures, each with all of its aircraft labelled, in pixels."""

from collections.abc import Sequence
from dataclasses import dataclass

from ..models.views import Floats, Pixels


@dataclass(frozen=True)
class Label:
    """One aircraft. x runs right and y down, from the picture's corner."""

    box: tuple[float, float, float, float]
    """Upright: left, top, right, bottom."""
    outline: Floats | None = None
    """(N, 2) points round the aircraft's own shape."""
    corners: Floats | None = None
    """(4, 2) corners of an oriented box, in order round it, starting anywhere."""
    pose: Floats | None = None
    """Centre x, centre y, length, span and heading in radians, where they are known exactly."""


@dataclass(frozen=True)
class Picture:
    """8-bit RGB pixels (H, W, 3). Without labels, it is ground that holds no aircraft."""

    pixels: Pixels
    labels: Sequence[Label] = ()
    drawn: bool = False
