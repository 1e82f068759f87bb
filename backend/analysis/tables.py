"""What is known once results are read: the looks, and their finds."""

import re
from dataclasses import dataclass, fields
from datetime import date
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray
from shapely.geometry.base import BaseGeometry

from ..imagery.placement import Points
from .plane import Plane, Shapes

Numbers = NDArray[np.float64]
Rows = NDArray[np.intp]

CLASSES = ("A", "B", "C", "D", "E", "F", "unknown")
"""ICAO's aerodrome reference code letters."""
CLASS_STARTS_M = (15, 24, 36, 52, 65)
"""The least wingspan of B to F."""


@dataclass(frozen=True, eq=False)
class Look:
    """One raster as it was searched. A number that is unknown is NaN."""

    number: int
    """Its place in `Results.looks`."""
    file_number: int
    source: str | None
    acquired: date | None
    model: str | None
    threshold: float
    gsd_m: float
    footprint: BaseGeometry
    """On the plane. Empty where the result does not say what was searched."""

    @property
    def name(self) -> str:
        """A file without its folders, on whichever system it was named. A web address is whole."""
        source = self.source or "unknown imagery"
        return source if "://" in source else re.split(r"[\\/]", source)[-1]


@dataclass(frozen=True)
class Finds:
    """One row an aircraft. A number that is unknown is NaN."""

    look: Rows
    shape: Shapes
    """In the CRS of its own file."""
    centre: Points
    """On the plane."""
    side_m: Numbers
    """That of a square as large as its shape."""
    score: Numbers
    length_m: Numbers
    wingspan_m: Numbers
    heading_deg: Numbers
    verdict: NDArray[Any]

    def __len__(self) -> int:
        return len(self.look)

    def __getitem__(self, rows: Rows | NDArray[np.bool_]) -> "Finds":
        return Finds(*(getattr(self, field.name)[rows] for field in fields(self)))

    @staticmethod
    def joined(*tables: "Finds") -> "Finds":
        names = [field.name for field in fields(Finds)]
        return Finds(*(np.concatenate([getattr(one, name) for one in tables]) for name in names))

    @property
    def size_m(self) -> Numbers:
        """The longer of length and span, or the best guess at it. Never NaN."""
        size_m = np.fmax(self.length_m, self.wingspan_m)
        # What has neither measures nor an outline was too small to measure.
        return np.where(np.isnan(size_m), np.nan_to_num(self.side_m, nan=15), size_m)

    @property
    def size_class(self) -> Rows:
        """Each one's place in `CLASSES`."""
        known = np.searchsorted(CLASS_STARTS_M, self.wingspan_m, side="right")
        return np.where(np.isnan(self.wingspan_m), len(CLASSES) - 1, known)

    @property
    def is_reviewed(self) -> NDArray[np.bool_]:
        return self.verdict.astype(bool)

    def by_class(self) -> Rows:
        return np.bincount(self.size_class, minlength=len(CLASSES))


@dataclass(frozen=True)
class Results:
    """Any number of result files, with their verdicts applied."""

    files: list[Path]
    crs_wkts: list[str | None]
    """Of each file."""
    plane: Plane
    is_measured: bool
    """False where the plane's metres are only a guess."""
    are_pictures: bool
    """They have no georeferencing, so equal coordinates need not mean the same ground."""
    looks: list[Look]
    finds: Finds
    notes: list[str]

    def column(self, name: str, dtype: Any = object) -> NDArray[Any]:
        """One attribute of every look, to be indexed with `Finds.look`."""
        return np.array([getattr(look, name) for look in self.looks], dtype=dtype)
