"""An image, or a part of one, in which every aircraft is labelled."""

from dataclasses import dataclass
from pathlib import Path

import shapely
from shapely.geometry.base import BaseGeometry

from ..imagery.area import Area, mapped
from ..imagery.plan import Plan, plan_scenes
from .shapes import Shape


@dataclass(frozen=True)
class LabelledImage:
    """How to read it, and its aircraft. Without any, it is ground that holds none."""

    plan: Plan
    aircraft: list[Shape]

    @property
    def path(self) -> Path:
        return Path(self.plan.source.path)

    @property
    def gsd_m(self) -> float | None:
        """The size of its pixels, where the user or the labels state it."""
        return self.plan.placement.stated_gsd_m

    def within(self, region_px: BaseGeometry) -> "LabelledImage":
        """The part of it that lies in a region."""
        area = Area(mapped(region_px & self.plan.region, self.plan.placement.to_map).wkt)
        (plan,) = plan_scenes(self.plan.source, gsd_m=self.gsd_m, area=area, split=False)
        return LabelledImage(plan, centred_in(plan.region, self.aircraft))


def centred_in(region_px: BaseGeometry, shapes: list[Shape]) -> list[Shape]:
    """The shapes that belong to a region, by the rule that detection has for its finds."""
    return [each for each in shapes if shapely.intersects_xy(region_px, *each.box_px.mean(axis=0))]
