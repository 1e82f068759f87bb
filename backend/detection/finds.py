"""What a detector returns: aircraft in the pixels of the image that it was given."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray


@dataclass(frozen=True)
class Finds:
    """One row an aircraft, by falling score. x runs right and y down, from the image's corner."""

    scores: NDArray[np.float64]
    """(N,) the chance that each is an aircraft."""
    boxes_px: NDArray[np.float64]
    """(N, 4) upright boxes: left, top, right, bottom."""
    poses: NDArray[np.float64]
    """(N, 5) centre x, centre y, length and span in pixels, then the nose's direction in degrees
    clockwise from the image's top. A row is NaN where the aircraft is too small to tell."""

    def __len__(self) -> int:
        return len(self.scores)

    def __getitem__(self, rows: NDArray[np.bool_] | NDArray[np.intp]) -> "Finds":
        return Finds(self.scores[rows], self.boxes_px[rows], self.poses[rows])
