"""Label layers for the tests of evaluating and training."""

from functools import cache

import numpy as np
import pyogrio
import rasterio
import shapely
from planesight.backend.demo.airfield import CRS, TRANSFORM, draw_airfield
from planesight.backend.imagery.placement import reprojection

drawn_airfield = cache(draw_airfield)


def write_raster(path, pixels, transform=TRANSFORM, crs=CRS):
    height, width, _ = pixels.shape
    with rasterio.open(path, "w", "GTiff", width, height, 3, crs, transform, "uint8") as raster:
        raster.write(pixels.transpose(2, 0, 1))
    return path


def write_layer(path, shapes_px, crs=CRS, layer=None, transform=TRANSFORM, **fields):
    """Shapes in a raster's pixels, as a layer in any CRS."""

    def placed(points_px):
        matrix = np.reshape(transform, (3, 3))
        return reprojection(CRS, crs)(points_px @ matrix[:2, :2].T + matrix[:2, 2])

    shapes = shapely.to_wkb(shapely.transform(shapes_px, placed))
    columns = [np.array(values, dtype=object) for values in fields.values()]
    kind = "Polygon" if path.suffix == ".shp" else "Unknown"
    pyogrio.raw.write(path, shapes, columns, list(fields), layer=layer, geometry_type=kind, crs=crs)
    return path


def airfield_and_boxes(folder):
    """The synthetic airfield's GeoTIFF, and its aircraft's boxes in pixels."""
    picture, aircraft = drawn_airfield()
    boxes = [shapely.MultiPoint(each.outline_px).envelope for each in aircraft]
    return write_raster(folder / "airfield.tif", np.asarray(picture)), boxes
