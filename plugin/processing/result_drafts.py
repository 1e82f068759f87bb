"""Copies of aircraft layers for the backend, each with the ground that was searched for it."""

from __future__ import annotations

import re
from pathlib import Path
from typing import Any

from qgis.core import QgsVectorLayer

from ...backend.protocol import AIRCRAFT_LAYER, SEARCHED_LAYER, PlaneSightError
from ..layers import geopackage_of, open_table, write_table
from ..results import Result
from ..review.finds import rows

_PICTURE_FIELDS = ["source", "acquired"]


def write_drafts(
    layers: list[QgsVectorLayer], grounds: list[QgsVectorLayer], drafts: list[Path]
) -> None:
    """Each of `grounds` goes to the layers that name its rasters, in place of their own."""
    shown = [_pictures(layer) if grounds else set() for layer in layers]
    spare = [one for one in grounds if not any(_pictures(one) & each for each in shown)]
    for layer, pictures, draft in zip(layers, shown, drafts):
        _result(layer).write_draft(draft)
        # A layer with no aircraft names no raster, so it takes a ground that fits no other.
        own = [one for one in grounds if _pictures(one) & pictures]
        if own or (spare and not pictures):
            write_table(own[0] if own else spare.pop(0), draft, SEARCHED_LAYER)
        if re.search("|".join(_PICTURE_FIELDS), layer.subsetString(), re.IGNORECASE):
            _drop_hidden_rasters(draft, _pictures(layer))


def _result(layer: QgsVectorLayer) -> Result:
    """A GeoPackage that is named by its path alone may open on another of its layers."""
    result = Result.of(layer)
    if result is None and "layername=" not in layer.source() and (file := geopackage_of(layer)):
        result = Result.of(open_table(file, AIRCRAFT_LAYER))
    if result is None:
        raise PlaneSightError(f"{layer.name()}: not a layer of aircraft; give a result of Detect")
    return result


def _pictures(layer: QgsVectorLayer) -> set[tuple[Any, ...]]:
    return {tuple(values) for _, _, values in rows(layer, _PICTURE_FIELDS)}


def _drop_hidden_rasters(draft: Path, shown: set[tuple[Any, ...]]) -> None:
    """A date that the user has filtered out must not count as one with no aircraft."""
    if (searched := open_table(draft, SEARCHED_LAYER)) is not None:
        table = rows(searched, _PICTURE_FIELDS)
        hidden = [row_id for row_id, _, values in table if tuple(values) not in shown]
        searched.dataProvider().deleteFeatures(hidden)
